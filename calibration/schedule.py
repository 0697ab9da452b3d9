"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "calibration.monitors.scheduler.start_due": 20,
    "calibration.alerts.delivery.retry_due": 10,
}
