from django.urls import path

from calibration.alerts import destinations, views

urlpatterns = [
    path("alerts/", views.alerts, name="alerts"),
    path("alerts/<int:pk>/", views.alert, name="alert"),
    path("alerts/<int:pk>/acknowledge/", views.acknowledge, name="alert-acknowledge"),
    path("alerts/<int:pk>/resolve/", views.resolve, name="alert-resolve"),
    path("alerts/<int:pk>/resend/", views.resend, name="alert-resend"),
    path("alerts/destinations/", destinations.destinations, name="destinations"),
    path("alerts/destinations/<int:pk>/test/", destinations.test, name="destination-test"),
    path(
        "alerts/destinations/<int:pk>/address/",
        destinations.set_address,
        name="destination-address",
    ),
    path("alerts/destinations/<int:pk>/delete/", destinations.delete, name="destination-delete"),
]
