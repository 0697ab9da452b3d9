"""Rate limits, counted in the database so that all web processes share them."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from assay_site.models import ThrottleWindow


@dataclass(frozen=True)
class Limit:
    """At most `times` per client in each window of `seconds`."""

    name: str
    times: int
    seconds: int = 600

    def spend(self, request: HttpRequest) -> HttpResponse | None:
        """Count one use. Past the limit, return the page that refuses it."""
        if not (seconds := self.take(address(request))):
            return None
        context = {"minutes": math.ceil(seconds / 60)}
        response = render(request, "429.html", context, status=429)
        response["Retry-After"] = str(seconds)
        return response

    def take(self, client: str) -> int:
        """Count one use. Past the limit, return the seconds to wait; otherwise 0."""
        key, ends = self._window(client)
        window = ThrottleWindow(key=key, expires=datetime.fromtimestamp(ends, UTC))
        ThrottleWindow.objects.bulk_create([window], ignore_conflicts=True)
        unspent = ThrottleWindow.objects.filter(key=key, count__lt=self.times)
        return 0 if unspent.update(count=F("count") + 1) else max(1, math.ceil(ends - time.time()))

    def refund(self, request: HttpRequest) -> None:
        """Take back a use that turned out to be honest, as colleagues may share an address."""
        key, _ = self._window(address(request))
        ThrottleWindow.objects.filter(key=key, count__gt=0).update(count=F("count") - 1)

    def _window(self, client: str) -> tuple[str, int]:
        ends = (int(time.time()) // self.seconds + 1) * self.seconds
        key = salted_hmac(f"throttle {self.name}", f"{client} {ends}", algorithm="sha256")
        return key.hexdigest(), ends


def address(request: HttpRequest) -> str:
    """The client's IP address, by which its tries are counted."""
    return str(request.META.get("REMOTE_ADDR"))


def forget_old_windows() -> None:
    ThrottleWindow.objects.filter(expires__lt=timezone.now()).delete()
