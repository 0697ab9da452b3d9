"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "rating.queue.next_item.release_expired": 60,
    "rating.import_export.uploads.forget_abandoned": 600,
}
