from django.urls import path

from portal.api import description, monitors, studies
from portal.api.protocol import route

urlpatterns = [
    path("openapi.json", description.view, name="api-description"),
    path("studies", route(GET=studies.index), name="api-studies"),
    path("studies/<path:study>/items", route(POST=studies.add_items), name="api-items"),
    path("studies/<path:study>/ratings", route(POST=studies.add_ratings), name="api-ratings"),
    path("studies/<path:study>/verdict", route(GET=studies.verdict), name="api-study-verdict"),
    path("monitors", route(GET=monitors.index), name="api-monitors"),
    path("monitors/<str:monitor>", route(PUT=monitors.make), name="api-monitor"),
    path("monitors/<str:monitor>/runs", route(POST=monitors.add_runs), name="api-runs"),
    path("monitors/<str:monitor>/verdict", route(GET=monitors.verdict), name="api-monitor-verdict"),
    path("<path:rest>", route(), name="api-unknown"),
]
