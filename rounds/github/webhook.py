"""The site's way in: a signed webhook, and the job that it starts."""

import hmac
import json
from dataclasses import asdict
from functools import partial
from typing import Any
from urllib.parse import parse_qs
from uuid import uuid4

from django.conf import settings
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from assay.errors import InputError
from assay_site import jobs
from assay_site.access import public
from rounds.github.crypto import VARIABLE
from rounds.github.events import Event, Ignored, read_event
from rounds.models import IssueEvent, IssueRound
from rounds.providers.keys import setting

SECRET = "ASSAY_WEBHOOK_SECRET"
LARGEST_BODY = 5 * 2**20


@public
@csrf_exempt
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    """GitHub waits ten seconds and never sends again, so this only stores the event."""
    if not (secret := setting(SECRET)):
        return _answer(403, f"This site takes no webhook until {SECRET} is set.")
    body = request.read(LARGEST_BODY + 1)
    if len(body) > LARGEST_BODY:
        return _answer(413, f"The body is larger than {LARGEST_BODY >> 20} MB, which is the limit.")
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    given = request.headers.get("X-Hub-Signature-256", "")
    if not hmac.compare_digest(expected.encode(), given.encode(errors="replace")):
        return _answer(403, f"The signature is wrong. Give the webhook the secret in {SECRET}.")
    try:
        event = read_event(request.headers.get("X-GitHub-Event", ""), _payload(request, body))
    except Ignored as reason:
        return _answer(200, f"Ignored. {reason}")
    except InputError as error:
        return _answer(400, str(error))
    if not setting("GITHUB_TOKEN"):
        return _answer(503, "This site has no GITHUB_TOKEN. Set it, then redeliver this event.")
    _queue(request.headers.get("X-GitHub-Delivery", "")[:100] or str(uuid4()), event)
    return _answer(202, "Accepted.")


def _payload(request: HttpRequest, body: bytes) -> Any:
    """A new webhook sends a form, unless its content type is changed."""
    is_form = request.content_type == "application/x-www-form-urlencoded"
    try:
        return json.loads(parse_qs(body.decode()).get("payload", [body])[0] if is_form else body)
    except (ValueError, RecursionError):
        raise InputError("The body is not JSON.") from None


def _queue(delivery: str, event: Event) -> None:
    """Redelivering an event runs it again, which finishes whatever it left undone."""
    row = IssueEvent(
        delivery=delivery, repository=event.repository, issue=event.issue, event=asdict(event)
    )
    try:
        with transaction.atomic():
            jobs.submit(row)
    except IntegrityError:
        jobs.resume(IssueEvent.objects.get(delivery=delivery))


def _answer(status: int, text: str) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")


def perform(row: IssueEvent, lease: jobs.Lease) -> None:
    """The job: act on one event of an issue."""
    from rounds.github import checkouts, loop
    from rounds.github.api import GitHub

    event = Event.from_json(row.event)
    with GitHub(event.repository) as github:
        try:
            loop.require_writer(github, event)
        except Ignored:
            return
        # One issue's events take turns, as a workflow's do in their concurrency group.
        same_issue = IssueEvent.objects.filter(repository=row.repository, issue=row.issue)
        jobs.wait(same_issue.filter(pk__lt=row.pk))
        secret = setting(VARIABLE) or str(settings.SECRET_KEY)
        host = loop.Host(IssueRound.Ran.WEBHOOK, secret, partial(checkouts.cloned, github, event))
        result = loop.handle(github, event, host)
    if result.problems:
        raise InputError(" ".join(result.problems))
