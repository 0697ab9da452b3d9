"""Speak to an Assay site from a script, a test or a notebook. It needs no Django set-up."""

import json
import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self
from urllib.parse import quote

import httpx2

from assay.answers import Answer, StudyComparison
from assay.errors import InputError
from assay.results import Json

#: Dicts, or a pandas or Polars data frame.
Rows = Iterable[Mapping[str, Any]] | Any

DEFAULT_URL = "http://127.0.0.1:8000"
#: More than this goes in several requests, each within the site's limits.
MOST_ROWS, MOST_RUNS, MOST_BYTES = 50_000, 200, 20 * 2**20
RETRIES = 3
FIRST_PAUSE = 0.25


class SiteError(Exception):
    """The site could not be reached, refused the token, failed, or took too long."""


class Client:
    """A site at `url`, with a `token` from `assay token`.

    They default to ASSAY_URL and ASSAY_TOKEN. A call waits up to `timeout` seconds for its answer,
    and is tried again after a passing fault, which is safe: sending twice stores once. What the
    site cannot use raises `InputError`, and any other failure `SiteError`.
    """

    def __init__(self, url: str = "", token: str = "", *, timeout: float = 300) -> None:
        url = (url or os.environ.get("ASSAY_URL") or DEFAULT_URL).strip()
        token = (token or os.environ.get("ASSAY_TOKEN", "")).strip()
        if not url.startswith(("http://", "https://")):
            raise InputError(
                f"The site's address must start with https://, or be as {DEFAULT_URL}."
            )
        if not (token and token.isascii() and token.isprintable()):
            raise InputError("Give a token, or set ASSAY_TOKEN. `assay token` makes one.")
        self.url, self.timeout = url.rstrip("/").removesuffix("/api/v1"), timeout
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # Redirects are not followed, so the token goes to no other address.
        self._http = httpx2.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=timeout)

    def send_results(
        self, study: str, results: Rows, *, scales: Mapping[str, str] | None = None
    ) -> Answer:
        """Add results to a study, making it if need be, and say what was new.

        Each has `item`, `system` and `value`, and may have `group`, `metric`, `repeat`, `trials`,
        `cost`, `tokens`, `input`, `text` and columns to slice by.
        """
        rows, seen = _records(results), Counter[str]()
        for row in rows:  # Numbered here, as repeats may fall into different requests.
            cell = repr([row.get("item"), str(row.get("system")).casefold(), row.get("metric")])
            row.setdefault("repeat", seen[cell])
            seen[cell] += 1
        return self._store(study, "results", rows, scales=scales)

    def send_items(self, study: str, items: Rows) -> Answer:
        """Add outputs to be rated. Each has `item`, and may have `system`, `group` and `text`."""
        return self._store(study, "items", _records(items))

    def send_ratings(
        self,
        study: str,
        ratings: Rows,
        *,
        items: Rows = (),
        scales: Mapping[str, str] | None = None,
    ) -> Answer:
        """Add ratings, each with `item`, `rater` and `value`, after any `items` that they are of.

        `scales` gives each criterion's, as in {"helpful": "1-5"}. Otherwise the values decide.
        """
        rows, described = _records(ratings), _records(items)
        if described and len(list(_parts([*rows, *described], MOST_ROWS))) > 1:
            self._store(study, "items", described)
            described = []
        return self._store(study, "ratings", rows, items=described, scales=scales)

    def send_runs(self, monitor: str, runs: Rows, **settings: Any) -> Answer:
        """Add runs to a monitor, and give its verdict after them.

        Each has a name, `run`, and its `metrics`. A new monitor is made with `settings`, such as
        `baseline_runs=10`.
        """
        path, parts = f"monitors/{_quoted(monitor)}", [*_parts(_records(runs), MOST_RUNS)]
        self._call("PUT", path, settings)
        answers = [self._call("POST", f"{path}/runs", {"runs": part}) for part in parts]
        return Answer(answers[-1] | {"received": [r for a in answers for r in a["received"]]})

    def compare(
        self,
        study: str,
        *,
        baseline: str | None = None,
        margin: float | str | None = None,
        by: str | None = None,
        criterion: str | None = None,
        uncorrected: bool = False,
        lower_is_better: bool = False,
        slice: str | None = None,
        grid: bool = False,
    ) -> StudyComparison:
        """Which of a study's systems is better. The arguments are the flags of `assay compare`.

        With a `baseline`, `ok` says that the gate passes. `by` is "people", "check" or a judge.
        """
        query = {"baseline": baseline, "margin": margin, "by": by, "criterion": criterion}
        flags = {"uncorrected": uncorrected, "lower_is_better": lower_is_better, "grid": grid}
        path = f"studies/{_quoted(study)}/comparison"
        return StudyComparison.from_json(self._call("GET", path, slice=slice, **query, **flags))

    def verdict(
        self,
        study: str,
        *,
        judge: str | None = None,
        prompt: str | None = None,
        criterion: str | None = None,
    ) -> Answer:
        """Whether a study's judges, or the one named, can be believed."""
        path = f"studies/{_quoted(study)}/verdict"
        return Answer(self._call("GET", path, judge=judge, prompt=prompt, criterion=criterion))

    def monitor_verdict(self, monitor: str, *, points: int = 0) -> Answer:
        """Whether a monitor's quality has held, with so many of each chart's latest `points`."""
        return Answer(self._call("GET", f"monitors/{_quoted(monitor)}/verdict", points=points))

    def studies(self) -> list[str]:
        """Their names, the oldest first."""
        return [row["study"] for row in self._listed("studies")]

    def monitors(self) -> list[str]:
        """Their names, the oldest first."""
        return [row["monitor"] for row in self._listed("monitors")]

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def _listed(self, what: str) -> Iterator[Json]:
        page = 1
        while page:
            answer = self._call("GET", what, page=page)
            yield from answer[what]
            page = answer["next_page"]

    def _store(self, study: str, what: str, rows: list[Json], /, **more: Any) -> Answer:
        path, more = f"studies/{_quoted(study)}/{what}", {n: v for n, v in more.items() if v}
        answers = [
            self._call("POST", path, {what: part, **more}) for part in _parts(rows, MOST_ROWS)
        ]
        counts = [name for name, value in answers[0].items() if type(value) is int]
        totals = {name: sum(answer[name] for answer in answers) for name in counts}
        return Answer(answers[0] | totals | {"text": " ".join(each["text"] for each in answers)})

    def _call(self, method: str, path: str, body: Json | None = None, /, **query: Any) -> Json:
        content = None if body is None else _encoded(body)
        query = {name: value for name, value in query.items() if value is not None}
        deadline, faults, pause = time.monotonic() + self.timeout, 0, FIRST_PAUSE
        while True:
            wait = pause
            try:
                response = self._http.request(method, path, params=query, content=content)
            except httpx2.TransportError as error:
                problem, faults = f"{self.url} cannot be reached: {error}", faults + 1
            else:
                status, fields = response.status_code, _fields(response)
                if status in (200, 201) and fields:
                    return fields
                problem = fields.get("error") or fields.get("text") or self._stranger(status)
                if status in (400, 404, 409, 413) and fields:
                    raise InputError(problem)
                if status == 429 and (told := response.headers.get("Retry-After", "")).isdecimal():
                    wait = int(told)
                elif status != 202:
                    faults += 1 if status >= 500 or status == 429 else RETRIES + 1
            if faults > RETRIES or time.monotonic() + wait > deadline:
                raise SiteError(problem)
            time.sleep(wait)
            pause = min(2 * pause, 2)

    def _stranger(self, status: int) -> str:
        return f"{self.url} answered {status}, and not as Assay's API does. Check the address."


def _fields(response: httpx2.Response) -> Json:
    try:
        fields = response.json()
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _quoted(name: str) -> str:
    if not name.strip(". "):
        raise InputError(f"{name!r} is no name for a study or a monitor.")
    return quote(name, safe="")


def _records(rows: Rows) -> list[Json]:
    if hasattr(rows, "to_dicts"):
        rows = rows.to_dicts()
    elif hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    found = [rows] if isinstance(rows, Mapping) else list(rows)
    if not all(isinstance(row, Mapping) for row in found):
        raise InputError("Send a list of dicts, or a data frame.")
    return list(map(dict, found))


def _parts(rows: list[Json], most: int) -> Iterator[list[Json]]:
    part: list[Json] = []
    size = 0
    for row in rows:
        own = len(_encoded(row))
        if part and (len(part) == most or size + own > MOST_BYTES):
            yield part
            part, size = [], 0
        part.append(row)
        size += own
    yield part


def _encoded(value: Any) -> bytes:
    return json.dumps(value, default=_plain).encode()


def _plain(value: Any) -> Any:
    """NumPy's and pandas' own values, and dates."""
    if str(value) in ("<NA>", "NaT"):
        return math.nan
    for method in ("isoformat", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise InputError(f"A {type(value).__name__} cannot be sent. Make it text or a number.")
