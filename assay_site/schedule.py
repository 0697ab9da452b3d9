"""Periodic work: functions by dotted name, and the seconds between calls."""

EVERY = {
    "assay_site.jobs.sweep": 5,
    "assay_site.throttle.forget_old_windows": 600,
    "assay_site.forms.submissions.forget_old": 3600,
}
