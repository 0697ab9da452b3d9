"""A form is acted on once. A double click, or a POST sent again, gets the first one's answer.

Django masks the CSRF token afresh for each page that it draws, so the token, the address and the
fields together name one submission. The first request to store that name runs the view, and the
others wait for its response. A submission that stored nothing is forgotten, so it can be retried.

A response may hold a new token or a session's cookie. It is encrypted under the name itself, of
which the database has only a digest.
"""

import hashlib
import json
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.db import IntegrityError, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from assay_site import crypto
from assay_site.forms.questions import TOKEN, Confirmation, came_from
from assay_site.models import Submission

WAIT_SECONDS = 30
#: Later than this it is no double click, so the sender is told that nothing was done again.
EXPLAINED_AFTER = timedelta(seconds=10)
#: A page that answered a form may show a secret, and is not shown again after this.
PAGES_SHOWN_FOR = timedelta(minutes=10)


class FormsMiddleware:
    """It stands outside the middleware that sets cookies, since they are part of an answer."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if claim := request.__dict__.get("form_claim"):
            claim.settle(response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        # The API, the webhook and the rating screen take no token. Each has its own protocol.
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        if len(request.POST.get(TOKEN, "")) != CSRF_TOKEN_LENGTH:
            return None
        claim, deadline = Claim(request), time.monotonic() + WAIT_SECONDS
        while not claim.take():
            first = claim.row.first()
            if first and (first.answer or time.monotonic() > deadline):
                return claim.answer_from(first)
            time.sleep(0.05)
        request.__dict__["form_claim"] = claim
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error.page(request) if isinstance(error, Confirmation) else None


class Claim:
    """One request's claim to be the first with its submission."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.name = request, _name(request)
        self.key = salted_hmac("submission", self.name, algorithm="sha256").hexdigest()
        self.row = Submission.objects.filter(key=self.key)
        self.session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        self.has_written = False
        self._watch = ExitStack()

    def take(self) -> bool:
        """False if another request has it."""
        if self.row.exists():
            return False
        try:
            with transaction.atomic():
                Submission.objects.create(key=self.key)
        except IntegrityError:
            return False
        self._watch.enter_context(connection.execute_wrapper(self._note_writes))
        return True

    def _note_writes(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.has_written |= not sql.lstrip("( \n").startswith(("SELECT", "BEGIN", "SAVE", "RELE"))
        return execute(sql, *rest)

    def settle(self, response: HttpResponseBase) -> None:
        """Keep the response. A download leaves its page open, so its button must work again."""
        self._watch.close()
        was_refused = 400 <= response.status_code < 500
        is_download = "Content-Disposition" in response.headers
        if not self.has_written or was_refused or is_download:
            self.row.delete()
            return
        given = response.cookies.get(settings.SESSION_COOKIE_NAME)
        answer = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": {name: [each.value, dict(each)] for name, each in response.cookies.items()},
            "body": b64encode(getattr(response, "content", b"")).decode(),
            "sessions": [self.session, given.value if given else self.session],
        }
        self.row.update(answer=crypto.encrypt(json.dumps(answer), self.name), sent=timezone.now())

    def answer_from(self, first: Submission) -> HttpResponse:
        """The first one's response, or a page that says why not."""
        answer = json.loads(crypto.decrypt(first.answer, self.name) or "{}")
        age, is_redirect = timezone.now() - first.sent, "Location" in answer.get("headers", ())
        is_same_person = self.session in answer.get("sessions", ())
        if not is_same_person or (age > PAGES_SHOWN_FOR and not is_redirect):
            context = {"first": first, "back": came_from(self.request)}
            return render(self.request, "site/sent_already.html", context, status=409)
        if is_redirect and age > EXPLAINED_AFTER:
            answer["cookies"].pop(CookieStorage.cookie_name, None)
            words = f"That form was sent at {first.sent:%H:%M} UTC, so nothing was done again."
            messages.warning(self.request, words)
        head = {"status": answer["status"], "headers": answer["headers"]}
        response = HttpResponse(b64decode(answer["body"]), **head)
        if is_redirect:
            response = HttpResponseRedirect(response["Location"], **head)
        for name, (value, attributes) in answer["cookies"].items():
            response.cookies[name] = value
            response.cookies[name].update(attributes)
        return response


def _name(request: HttpRequest) -> str:
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, digest.hexdigest()])
    sent = [request.get_full_path(), sorted(request.POST.lists()), files]
    return hashlib.sha256(json.dumps(sent).encode()).hexdigest()


def forget_old() -> None:
    """A form cannot be sent again once the session that it was drawn for has ended."""
    oldest = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    Submission.objects.filter(sent__lt=oldest).delete()
