from django.urls import path

from calibration.monitors import actions, alert_outputs, alert_views, scoreboards, views

urlpatterns = [
    path("monitors/", views.monitors, name="monitors"),
    path("monitors/new/", actions.new, name="monitor-new"),
    path("monitors/<int:pk>/", views.monitor, name="monitor"),
    path("monitors/<int:pk>/runs/", views.runs, name="monitor-runs"),
    path("monitors/<int:pk>/runs/<int:number>/", views.run, name="monitor-run"),
    path("monitors/<int:pk>/settings/", actions.settings, name="monitor-settings"),
    path("monitors/<int:pk>/run-now/", actions.run_now, name="monitor-run-now"),
    path("monitors/<int:pk>/send/", actions.send, name="monitor-send"),
    path("monitors/<int:pk>/baseline/reset/", actions.reset, name="monitor-reset"),
    path("monitors/<int:pk>/baseline/freeze/", actions.freeze, name="monitor-freeze"),
    path(
        "monitors/<int:pk>/series/<int:series>/sensitivity/",
        actions.test_sensitivity,
        name="monitor-sensitivity",
    ),
    path("monitors/<int:pk>/series/<int:series>/retire/", actions.retire, name="monitor-retire"),
    path("monitors/<int:pk>/delete/", actions.delete, name="monitor-delete"),
    path("scoreboard/charts/", scoreboards.scoreboard_charts, name="scoreboard-charts"),
    path("alerts/", alert_views.alerts, name="alerts"),
    path("alerts/<int:pk>/", alert_views.alert, name="alert"),
    path("alerts/<int:pk>/outputs/", alert_outputs.outputs, name="alert-outputs"),
    path("alerts/<int:pk>/acknowledge/", alert_views.acknowledge, name="alert-acknowledge"),
    path("alerts/<int:pk>/resolve/", alert_views.resolve, name="alert-resolve"),
    path("alerts/<int:pk>/resend/", alert_views.resend, name="alert-resend"),
]
