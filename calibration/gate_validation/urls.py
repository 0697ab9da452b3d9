from django.urls import path

from calibration.gate_validation import views

urlpatterns = [
    path("studies/<int:study_id>/gate/", views.gate, name="gate"),
    path("studies/<int:study_id>/gate/freeze/", views.freeze, name="freeze"),
]
