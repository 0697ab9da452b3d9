import re
import subprocess
import sys
from dataclasses import replace

import pytest
from django.test import Client
from openapi_spec_validator import validate

from assay_site.throttle import Limit
from portal.api import gateway, limits
from rating import results
from tests.portal.api.conftest import (
    COMPARISON,
    DESCRIPTION,
    ITEMS,
    MAKE,
    MONITOR,
    NAMES,
    OUTPUTS,
    RATINGS,
    RESULTS,
    RUNS,
    STUDY,
    items,
    ratings,
    run,
)

OPERATIONS = {
    f"{method.upper()} {path}": operation
    for path, methods in DESCRIPTION["paths"].items()
    for method, operation in methods.items()
}


@pytest.mark.slow
def test_the_description_is_valid_openapi_and_needs_no_token():
    served = Client().get("/api/v1/openapi.json").json()
    validate(served)
    assert served == DESCRIPTION


def test_it_describes_every_route():
    routes = {
        re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", f"/{url.pattern}") for url in gateway.urlpatterns
    }
    assert routes - {"/"} == set(DESCRIPTION["paths"])


@pytest.mark.slow
def test_every_described_answer_is_really_given_in_its_described_shape(api, reader, monkeypatch):
    bodies = {
        ITEMS: {"items": items()},
        RATINGS: {"ratings": ratings("ann", "human", 99, 40) + ratings("j", "judge", 20)},
        RESULTS: {
            "results": [{"item": n // 2, "system": f"s{n % 2}", "value": n < 5} for n in range(8)]
        },
        OUTPUTS: {"outputs": [{"id": "t01", "output": "billing"}]},
        MAKE: {"baseline_runs": 4},
        RUNS: {"runs": [run(n, 70 if n < 6 else 50) for n in range(9)]},
    }

    def call_each(client, name="x", body=bodies.get, **query):
        for operation in OPERATIONS:
            names = {n: name for n in NAMES if f"{{{n}}}" in operation}
            client(operation, body(operation), **names, **query)

    call_each(reader)  # Nothing is stored yet, and it may not store anything.
    api(RUNS, bodies[RUNS], monitor="x")
    api(RATINGS, bodies[RATINGS], study="other")
    api(RESULTS, bodies[RESULTS], study="third")
    api(OUTPUTS, bodies[OUTPUTS], pack="ticket-triage")
    call_each(api)
    call_each(api)
    assert api(MONITOR, monitor="x", points=9).json()["alerts"]
    api(MAKE, {"baseline_runs": 5}, monitor="x")
    api(RUNS, {"runs": [run(0, 1)]}, monitor="x")
    monkeypatch.setattr(results, "SMALL", 0)
    api(STUDY, study="other")
    api(COMPARISON, study="other")
    call_each(api, misspelt=1)
    call_each(api.holding("assay_wrong"))
    call_each(api, body=lambda _: b" " * (limits.MEGABYTES * 2**20 + 1))
    with monkeypatch.context() as broken:
        broken.setattr(Limit, "take", lambda *_: 1 / 0)
        call_each(api)
    monkeypatch.setattr(limits, "REQUESTS", replace(limits.REQUESTS, times=0))
    call_each(api)

    described = {(name, int(s)) for name, each in OPERATIONS.items() for s in each["responses"]}
    assert api.seen == described


@pytest.mark.slow
def test_a_command_that_prints_a_link_does_not_load_the_api():
    script = (
        "import sys, django, django.urls; django.setup(); django.urls.reverse('portal:home');"
        "print(*{'ninja', 'pydantic'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b""
