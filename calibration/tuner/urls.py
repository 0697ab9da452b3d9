from django.urls import path

from calibration.models import Tuning
from calibration.tuner import version_views, views
from rounds.batch.actions import resume_view, stop_view

TUNER = "studies/<int:study_id>/calibration/tune/"
JUDGE = "studies/<int:study_id>/calibration/criteria/<int:criterion_id>/judges/<int:judge_id>/"

urlpatterns = [
    path(TUNER, views.tuner, name="tuner"),
    path(TUNER + "<int:pk>/resume/", resume_view, {"model": Tuning}, name="tuning-resume"),
    path(TUNER + "<int:pk>/stop/", stop_view, {"model": Tuning}, name="tuning-stop"),
    path(JUDGE + "version/", version_views.version, name="version"),
    path(JUDGE + "version/run/", version_views.run, name="version-run"),
    path(JUDGE + "version/export/", version_views.export, name="version-export"),
]
