from django.urls import path

from rounds.batch.actions import resume_view, stop_view
from rounds.documentation import views
from rounds.models import Generation

ROUND = "rounds/<uuid:round_id>/"

urlpatterns = [
    path("packs/<str:name>/generate/", views.generate, name="generate"),
    path(ROUND + "documents/<int:pk>/", views.document, name="document"),
    path(ROUND + "documents.zip", views.download, name="documents"),
    path(ROUND + "resume/", resume_view, {"model": Generation}, name="resume"),
    path(ROUND + "stop/", stop_view, {"model": Generation}, name="stop"),
]
