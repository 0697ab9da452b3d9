from django.urls import path

from calibration.report import views

urlpatterns = [
    path("report/", views.report, name="report"),
    path("report/html/", views.download, {"kind": "html"}, name="report-html"),
    path("report/json/", views.download, {"kind": "json"}, name="report-json"),
]
