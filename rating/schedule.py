"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "rating.transfer.uploads.forget_abandoned": 600,
}
