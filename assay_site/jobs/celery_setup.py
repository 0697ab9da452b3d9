"""The Celery app. It has two tasks, and neither carries anything but a name or an id."""

from functools import cache
from typing import Any

from celery import Celery
from django.apps import apps
from django.conf import settings
from django.db import close_old_connections
from django.utils.module_loading import import_string

from assay.errors import InputError
from assay_site import app_hooks
from assay_site.jobs import claims


def run_job(model: str, pk: str) -> None:
    close_old_connections()
    claims.take(apps.get_model(model), pk)


def run_periodic(function: str) -> None:
    close_old_connections()
    if function in periodic_functions():
        import_string(function)()


def periodic_functions() -> dict[str, float]:
    """Each app's `schedule.EVERY`: functions by dotted name, and the seconds between calls."""
    modules = app_hooks.from_each_app("schedule")
    return {name: seconds for module in modules for name, seconds in module.EVERY.items()}


@cache
def celery_app() -> Celery:
    """An app on the configured broker, with one task for jobs and one for periodic work."""
    app = Celery("assay", broker=settings.CELERY_BROKER_URL, fixups=[])
    app.task(name="assay.job")(run_job)
    app.task(name="assay.periodic")(run_periodic)
    app.conf.update(
        task_default_queue="assay",
        task_ignore_result=True,
        # A message that cannot be sent is sent by the next sweep; no request should wait for it.
        task_publish_retry=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        beat_schedule={
            name: {
                "task": "assay.periodic",
                "args": [name],
                "schedule": seconds,
                "options": {"expires": max(seconds, 60)},
            }
            for name, seconds in periodic_functions().items()
        },
        **_transport(),
    )
    return app


def worker_options() -> dict[str, Any]:
    """Threads, and none of the talk between workers: rows say all that there is to know."""
    silent = dict.fromkeys(["without_heartbeat", "without_mingle", "without_gossip"], True)
    return {"pool_cls": "threads", "concurrency": settings.ASSAY_WORKERS, **silent}


def _transport() -> dict[str, Any]:
    if settings.ASSAY_HAS_BROKER:
        options = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
        return {"worker_prefetch_multiplier": 1, "broker_transport_options": options}
    # With a prefetch limit, the memory transport waits two seconds between batches.
    return {"worker_prefetch_multiplier": 0, "broker_transport_options": {"polling_interval": 0.02}}


def require_broker(command: str) -> None:
    """Raise `InputError`, naming the `command` that needs one, if no broker is configured."""
    if not settings.ASSAY_HAS_BROKER:
        raise InputError(
            f"`assay {command}` needs a broker: set CELERY_BROKER_URL to a Redis address. "
            "Without one, `assay serve` does this work itself."
        )
