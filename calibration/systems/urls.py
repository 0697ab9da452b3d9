from django.urls import path

from calibration.systems import views

STUDY = "studies/<int:study_id>/systems/"

urlpatterns = [
    path(STUDY, views.systems, name="systems"),
    path(STUDY + "outputs/", views.outputs, name="outputs"),
    path(STUDY + "pairs/", views.pairs, name="pairs"),
]
