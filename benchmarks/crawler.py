"""Follow a site's links to find examples of each of its pages."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from bs4 import BeautifulSoup
from django.urls import Resolver404, resolve


def kind_of(path: str) -> str:
    """The route's name, with the names of the query's parameters."""
    parts = urlsplit(path)
    names = sorted({name for name, _ in parse_qsl(parts.query)})
    try:
        return " ".join([resolve(unquote(parts.path)).view_name, *names])
    except Resolver404:
        raise LookupError(f"A link leads to {path}, which is no page.") from None


def crawl(
    html_of: Callable[[str], str], starts: Sequence[str] = ("/",), each: int = 1
) -> Iterator[tuple[str, BeautifulSoup]]:
    """Up to `each` pages of every kind, nearest to the first start first."""
    seen, kinds = set(), Counter[str]()
    for start in starts:
        waiting = deque([start])
        while waiting:
            path = waiting.popleft()
            if path in seen or (path != start and kinds[kind_of(path)] >= each):
                continue
            seen.add(path)
            kinds[kind_of(path)] += 1
            page = BeautifulSoup(html_of(path), "html.parser")
            yield path, page
            links = (
                urljoin(path, str(a["href"])).partition("#")[0] for a in page.select("main a[href]")
            )
            waiting.extend(link for link in links if re.match("/(?!static/)", link))
