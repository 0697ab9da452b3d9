"""A list, a page at a time."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from assay_site.pagination import paged
from portal.api import limits
from portal.api.protocol import Call, Json, reply


def page_of(
    call: Call, name: str, rows: QuerySet[Any], show: Callable[[Any], Json]
) -> HttpResponse:
    call.query("page")
    call.number("page", 1, 1, 10**6)
    page = paged(call.request, rows.order_by("pk"), size=limits.PAGE)
    return reply(
        {name: list(map(show, page)), "next_page": page.number + 1 if page.has_next else None}
    )
