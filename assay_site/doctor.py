"""Examine the database, the broker and the settings that a team's site needs."""

import os
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from assay.errors import InputError
from assay_site.database import open_database
from assay_site.diagnosis import Diagnosis, Health
from assay_site.jobs.celery_setup import celery_app
from assay_site.jobs.dispatch import job_models
from assay_site.models import Job

LONG_WAIT = timedelta(minutes=5)


def examine() -> Iterator[Diagnosis]:
    yield (database := _database())
    yield _broker()
    if database.health == Health.OK and (waiting := _jobs_left_waiting()):
        yield Diagnosis(
            "workers",
            Health.WARNING,
            f"Jobs that have waited over five minutes: {waiting}.",
            "Start `assay worker` and `assay scheduler`."
            if settings.ASSAY_HAS_BROKER
            else "Start `assay serve`.",
        )
    if connection.vendor != "sqlite" and not os.environ.get("ASSAY_SECRET_KEY"):
        yield Diagnosis(
            "secret key",
            Health.WARNING,
            "It is kept on this machine, so a second web machine would not accept its sessions.",
            "Set ASSAY_SECRET_KEY to the same 50 or more random characters everywhere.",
        )


def _database() -> Diagnosis:
    where = connection.settings_dict
    try:
        open_database()
    except (InputError, Error) as error:
        remedy = (
            "Check that the file is yours and that its disk has room, or restore a backup."
            if connection.vendor == "sqlite"
            else "Start PostgreSQL, create the database, and check DATABASE_URL."
        )
        return Diagnosis("database", Health.BROKEN, str(error).splitlines()[0], remedy)
    version = ".".join(map(str, connection.get_database_version()))
    place = f"{where['NAME']} on {where['HOST']}" if where["HOST"] else where["NAME"]
    return Diagnosis("database", Health.OK, f"{connection.display_name} {version}, {place}.")


def _broker() -> Diagnosis:
    from kombu.exceptions import OperationalError

    if not settings.ASSAY_HAS_BROKER:
        return Diagnosis("broker", Health.OK, "In memory: `assay serve` does the background work.")
    try:
        with celery_app().connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            return Diagnosis("broker", Health.OK, f"{broker.as_uri()} answers.")
    except (OperationalError, KeyError, ValueError) as error:
        remedy = "Start Redis, and set CELERY_BROKER_URL to redis://HOST:PORT/0."
        return Diagnosis("broker", Health.BROKEN, f"Cannot reach it: {error}", remedy)


def _jobs_left_waiting() -> int:
    old = {"state": Job.State.QUEUED, "created__lt": timezone.now() - LONG_WAIT}
    return sum(model._base_manager.filter(**old).count() for model in job_models())
