from django.urls import include, path

from calibration.home import views as home

app_name = "calibration"
urlpatterns = [
    path("", home.home, name="home"),
    path("", include("calibration.audits.urls")),
    path("", include("calibration.gate_validation.urls")),
    path("", include("calibration.monitors.urls")),
    path("", include("calibration.alerts.urls")),
    path("", include("calibration.report.urls")),
    path("api/v1/", include("calibration.api.urls")),
]
