"""Every route, as every role. A new route fails here until someone has decided who may use it."""

from uuid import uuid4

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.urls.converters import IntConverter, UUIDConverter

from assay_site.models import Role
from portal.api.gateway import describe
from tests.rating.raters import Person
from tests.rating.studies import make_study

ANYONE = 0
#: The least role that may read, the least that may change, and the routes that this holds for.
RULES = {
    # Each of these checks a secret of its own, or needs none.
    (ANYONE, ANYONE): {
        "site": "healthz sign-in sign-in-link sign-out",
        "rounds": "github-webhook",
        "rating": "rate rater-page invite",
        "portal": "api",
    },
    (Role.VIEWER, Role.VIEWER): {"site": "account"},
    (Role.VIEWER, Role.MAINTAINER): {
        "packs": "list detail versions version files corpus skipped-files symbol",
        "rounds": """list round transcript patch scoreboard scores document documents run outputs
            suites suite""",
        "rating": """studies study items item raters skips disagreements setup rubric judges
            judge-run export score-pack scores document""",
        "portal": "home",
        "calibration": """index study judge cell ledger monitors monitor monitor-runs
            monitor-run scoreboard-charts alerts alert gate report report-html report-json
            systems outputs alert-outputs tuner version version-export""",
    },
    (Role.VIEWER, Role.ADMIN): {"calibration": "destinations"},
    (Role.MAINTAINER, Role.MAINTAINER): {
        "packs": "build-corpus",
        "rounds": """new choose abandon again generate resume stop dataset run-all run-choose
            run-resume run-stop run-add new-suite briefs-resume briefs-stop""",
        "rating": """from-pack gold leave-out new-invite close-invite settle enlarge-sample
            edit-rubric judge-resume judge-stop judge-leave-out import upload discard-upload
            resume-scoring clarify judge-ask-again""",
        "calibration": """thresholds more-ratings reinstate withdraw monitor-new monitor-settings
            monitor-run-now monitor-send monitor-reset monitor-freeze monitor-sensitivity
            monitor-retire run-people run-audit run-monitor
            monitor-delete alert-acknowledge alert-resolve alert-resend destination-test
            freeze pairs tuning-resume tuning-stop version-run""",
    },
    (Role.ADMIN, Role.ADMIN): {
        "site": "people person person-link tokens token-revoke log",
        "packs": """upload add-builtins edit retire restore compare download validate use table
            new-dataset new-code mine mining accept""",
        "rounds": "keys new-briefs briefs",
        "rating": "delete",
        "calibration": "destination-address destination-delete",
    },
}
EXPECTED = {
    f"{app}:{name}": roles
    for roles, apps in RULES.items()
    for app, names in apps.items()
    for name in names.split()
}


def routes(patterns, namespace=None, converters=()):
    for entry in patterns:
        known = dict(converters) | entry.pattern.converters
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, entry.namespace or namespace, known)
        else:
            yield f"{namespace}:{entry.name}", known


def addresses():
    samples = {IntConverter: 999_999, UUIDConverter: uuid4()}
    return {
        name: reverse(name, kwargs={k: samples.get(type(c), "x") for k, c in converters.items()})
        for name, converters in routes(get_resolver().url_patterns)
    }


def test_every_route_is_known():
    assert set(addresses()) == set(EXPECTED)


@pytest.mark.parametrize("who", ["stranger", "rater", *Role])
@pytest.mark.slow
def test_each_role_reaches_what_it_may_and_nothing_else(signed_in, who):
    role, client = (who, signed_in(who)) if isinstance(who, Role) else (ANYONE, Client())
    if who == "rater":
        client.post(Person(make_study()).invite.path)
    wrong = []
    for name, path in addresses().items():
        if name == "site:sign-out":
            continue
        for method, needed in zip(("get", "post"), EXPECTED[name], strict=True):
            response = getattr(client, method)(path)
            to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
            refused = to_sign_in or b"This needs the" in response.getvalue()
            if refused != (role < needed):
                wrong.append((method, name, response.status_code))
            assert "script-src 'self';" in response["Content-Security-Policy"], name
    assert wrong == []


def test_no_role_stands_in_for_a_token_or_a_signature(signed_in, monkeypatch):
    monkeypatch.setenv("ASSAY_WEBHOOK_SECRET", "a secret")
    client, paths = signed_in(Role.ADMIN), addresses()
    routes = [
        route.removeprefix("/").format(study="x", monitor="x", pack="x")
        for route in describe()["paths"]
    ]
    assert {client.post(f"/api/v1/{route}").status_code for route in [*routes, "x"]} == {401}
    assert client.post(paths["rounds:github-webhook"]).status_code == 403


def test_back_never_shows_the_answer_to_a_poll(client):
    assert "no-store" in client.get("/", headers={"HX-Request": "true"})["Cache-Control"]
