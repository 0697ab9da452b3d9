"""Background work. Rows are the truth, and the broker is only a doorbell."""

from assay_site.jobs.dispatch import finish, resume, run_here, stop, submit, sweep, wait
from assay_site.jobs.leases import Lease, LeaseLost, Stopping
