from django.urls import path

from rounds.documentation import views

ROUND = "rounds/<uuid:round_id>/"

urlpatterns = [
    path("packs/<str:name>/generate/", views.generate, name="generate"),
    path(ROUND + "documents/<int:pk>/", views.document, name="document"),
    path(ROUND + "documents.zip", views.download, name="documents"),
    path(ROUND + "resume/", views.resume, name="resume"),
    path(ROUND + "stop/", views.stop, name="stop"),
]
