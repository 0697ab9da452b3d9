"""Paged, searchable lists. No page counts its table, so none slows down as the table grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

PAGE_SIZE = 25


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    number: int
    has_next: bool
    query: str

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def search_text(request: HttpRequest) -> str:
    """What `?q=` asks for, trimmed and cut to 200 characters."""
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def page_number(request: HttpRequest, name: str) -> int:
    """The page that the query's `name` asks for, or else 1."""
    asked = request.GET.get(name, "")
    return max(1, int(asked)) if asked.isdecimal() and len(asked) < 9 else 1


def row_asked(request: HttpRequest, name: str, rows: QuerySet[Any], field: str) -> Any:
    """The row whose `field` is the number in `?name=`, or None if none is asked for, or a 404."""
    if not (asked := request.GET.get(name, "")):
        return None
    if not (asked.isdecimal() and len(asked) < 18):
        raise Http404
    return get_object_or_404(rows, **{field: int(asked)})


def paged(
    request: HttpRequest,
    rows: QuerySet[Any, Any] | Sequence[Any],
    *,
    search: Sequence[str] = (),
    size: int = PAGE_SIZE,
) -> Page:
    """The `?page=` of ordered rows. In a QuerySet, `?q=` is looked for in the `search` fields."""
    query = search_text(request)
    if query and search and isinstance(rows, QuerySet):
        matches = (Q(**{f"{field}__icontains": query}) for field in search)
        rows = rows.filter(Q(*matches, _connector=Q.OR))
    number = page_number(request, "page")
    found = list(rows[(number - 1) * size : number * size + 1])
    return Page(found[:size], number, has_next=len(found) > size, query=query)
