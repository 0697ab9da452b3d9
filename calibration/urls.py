from django.urls import include, path

app_name = "calibration"
urlpatterns = [
    path("", include("calibration.audits.urls")),
    path("", include("calibration.tuner.urls")),
    path("", include("calibration.systems.urls")),
    path("", include("calibration.gate_validation.urls")),
    path("", include("calibration.monitors.urls")),
    path("", include("calibration.next_steps")),
    path("", include("calibration.alerts.urls")),
    path("", include("calibration.report.urls")),
]
