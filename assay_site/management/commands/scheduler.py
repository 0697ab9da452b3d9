from argparse import Namespace

from assay_site import web_server
from assay_site.commands import AssayCommand
from assay_site.jobs.celery_setup import require_broker


class Command(AssayCommand):
    help = "Send periodic work (monitors, retries, the sweep for lost jobs) to the broker."
    runs_own_jobs = False

    def run(self, options: Namespace) -> None:
        require_broker("scheduler")
        print("Scheduling.", flush=True)
        web_server.run_scheduler()
