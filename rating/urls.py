from django.urls import include, path

from rating.transfer import urls as transfer
from rating.views import studies

app_name = "rating"
urlpatterns = [
    path("studies/", studies.studies, name="studies"),
    path("studies/<int:study_id>/", studies.overview, name="study"),
    path("studies/<int:study_id>/judges/", include("rating.judges.urls")),
    *transfer.urlpatterns,
]
