"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "calibration.monitors.scheduling.start_due": 20,
    "calibration.alerts.delivery.retry_due": 10,
}
