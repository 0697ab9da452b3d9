from django.urls import path

from calibration.alerts import destinations

urlpatterns = [
    path("alerts/destinations/", destinations.destinations, name="destinations"),
    path("alerts/destinations/<int:pk>/test/", destinations.test, name="destination-test"),
    path(
        "alerts/destinations/<int:pk>/address/",
        destinations.set_address,
        name="destination-address",
    ),
    path("alerts/destinations/<int:pk>/delete/", destinations.delete, name="destination-delete"),
]
