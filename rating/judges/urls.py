from django.urls import path

from rating.judges import views
from rating.models import JudgeRun
from rounds.batch.actions import resume_view, stop_view

urlpatterns = [
    path("", views.judges, name="judges"),
    path("<int:run_id>/", views.judge_run, name="judge-run"),
    path("<int:run_id>/ask-again/", views.ask_again, name="judge-ask-again"),
    path("<int:pk>/resume/", resume_view, {"model": JudgeRun}, name="judge-resume"),
    path("<int:pk>/stop/", stop_view, {"model": JudgeRun}, name="judge-stop"),
    path("leave-out/<int:judge_id>/", views.leave_out, name="judge-leave-out"),
]
