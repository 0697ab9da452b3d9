"""The site that `rating_load` measures: Assay, a minimal view beside it, and a study under way."""

import random
import socket
import time
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from assay_site.access import public
from assay_site.models import LogEntry
from assay_site.web_server import WEB_THREADS
from rating import queue, rubrics
from rating.demo import content
from rating.levels import read_levels
from rating.models import Criterion, Desk, Item, Study
from rating.queue import members, sql

QUOTA = 3
EARLIER_RATERS = 60


@public
@csrf_exempt
def minimal(request: HttpRequest) -> HttpResponse:
    LogEntry.objects.create(detail=request.POST["value"])
    return HttpResponse("ok")


urlpatterns = [path("minimal/", minimal), path("", include("assay_site.urls"))]


def serve(listener: socket.socket) -> None:
    settings.ROOT_URLCONF = __name__
    site = get_wsgi_application()

    def timed(environ: Any, start_response: Any) -> Any:
        began = time.perf_counter()

        def start(status: str, headers: Any, *_: Any) -> Any:
            seconds = ("X-Seconds", str(time.perf_counter() - began))
            return start_response(status, [*headers, seconds])

        return site(environ, start)

    waitress.serve(timed, sockets=[listener], threads=WEB_THREADS, connection_limit=500)


def fill(ratings: int, raters: int, to_rate: int) -> tuple[Study, list[str]]:
    """A study whose queue has given out that many ratings, and new raters' private links."""
    with transaction.atomic():
        study = Study.objects.create(name=f"{ratings}", raters_per_item=QUOTA, simulated=True)
        levels = read_levels("scale", content.LEVELS)
        criterion = Criterion(name="helpfulness", kind="scale", levels=levels)
        rubrics.publish(study, "Judge the reply against the *article* alone.", [criterion])
        _add_items(study, "done", ratings // QUOTA)
        done = list(study.items.values_list("pk", flat=True))
        _add_items(study, "open", to_rate // QUOTA + raters)
        invite = members.invite(study)
        for _ in range(EARLIER_RATERS):
            members.join(invite)
        _add_history(criterion, done, list(invite.desks.values_list("pk", flat=True)))
        queue.rebuild(study)
        paths = [f"/rate/{members.join(invite)}/" for _ in range(raters)]
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As its autovacuum would have, over so many ratings.
    return study, paths


def _add_items(study: Study, prefix: str, count: int) -> None:
    """Each a different text of Markdown: about 450 characters, with its question and article."""
    chance, topics = random.Random(0), content.topics()
    for start in range(0, count, 5_000):
        batch = []
        for number in range(start, min(count, start + 5_000)):
            topic = chance.choice(topics)
            text = f"{content.reply(topic, 4, 2, chance)}\n\nYour reference is `{number}`."
            texts = {
                "input": f"{topic.question} ({number})",
                "context": topic.article,
                "text": text,
            }
            system = f"model-{number % 5}"
            batch.append(Item(study=study, key=f"{prefix}-{number}", system=system, **texts))
        Item.objects.bulk_create(batch)


def _add_history(criterion: Criterion, items: list[int], desks: list[int]) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        for index, desk in enumerate(desks):
            own = items[index // QUOTA :: len(desks) // QUOTA]
            rubric = criterion.rubric_id
            turns = [(desk, n, rubric, i, 0, False, "rated", 0) for n, i in enumerate(own, 1)]
            cursor.executemany(sql.ADD_TURN, turns)
            rows = [(i, criterion.pk, desk, "", 0, 1 + i * index % 5, "", 9.5, now) for i in own]
            cursor.executemany(sql.ADD_RATING, rows)
            Desk.objects.filter(pk=desk).update(turns=len(own))
