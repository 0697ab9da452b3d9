from django.urls import path

from calibration.home import views as home

app_name = "calibration"
urlpatterns = [
    path("", home.home, name="home"),
]
