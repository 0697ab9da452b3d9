"""Background work. Rows are the truth, and the broker is only a doorbell."""

from assay_site.jobs.dispatch import resume, run_here, submit, sweep, wait
from assay_site.jobs.leases import Lease, LeaseLost

__all__ = ["Lease", "LeaseLost", "resume", "run_here", "submit", "sweep", "wait"]
