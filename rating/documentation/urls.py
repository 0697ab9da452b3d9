from django.urls import path

from rating.documentation import views
from rating.models import Scoring
from rounds.batch.actions import resume_view

SCORES = "studies/<int:study_id>/scores/"

urlpatterns = [
    path("packs/<str:name>/score/", views.score_pack, name="score-pack"),
    path(SCORES, views.scores, name="scores"),
    path(SCORES + "items/<int:item_id>/", views.document, name="document"),
    path(SCORES + "<int:pk>/resume/", resume_view, {"model": Scoring}, name="resume-scoring"),
]
