from django.urls import include, path

from portal.home.views import home

app_name = "portal"
urlpatterns = [
    path("", home, name="home"),
    path("api/v1/", include("portal.api.urls")),
]
