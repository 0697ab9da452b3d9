from argparse import ArgumentParser, Namespace

from celery.signals import worker_shutting_down
from django.conf import settings

from assay_site.commands import AssayCommand
from assay_site.jobs import shutdown
from assay_site.jobs.celery_setup import celery_app, require_broker, worker_options


class Command(AssayCommand):
    help = "Run background work from the broker in CELERY_BROKER_URL."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = "ASSAY_WORKERS sets how many jobs run at once."

    def run(self, options: Namespace) -> None:
        require_broker("worker")
        print(f"Working on up to {settings.ASSAY_WORKERS} jobs at once.", flush=True)
        # Celery waits for its threads. Each job keeps its replies in flight, and is queued again.
        worker_shutting_down.connect(lambda **_: shutdown.begun.set(), weak=False)
        celery_app().Worker(quiet=True, redirect_stdouts=False, **worker_options()).start()
