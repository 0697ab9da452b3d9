from django.urls import path

from rating.judges import views

urlpatterns = [
    path("", views.judges, name="judges"),
    path("<int:run_id>/", views.judge_run, name="judge-run"),
    path("<int:run_id>/resume/", views.resume, name="judge-resume"),
    path("<int:run_id>/ask-again/", views.ask_again, name="judge-ask-again"),
    path("<int:run_id>/stop/", views.stop, name="judge-stop"),
    path("leave-out/<int:judge_id>/", views.leave_out, name="judge-leave-out"),
]
