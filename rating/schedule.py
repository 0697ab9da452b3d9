"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "rating.queue.handing.release_expired": 60,
    "rating.transfer.uploads.forget_abandoned": 600,
}
