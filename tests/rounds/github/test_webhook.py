"""The same loop from a site."""

import hmac
import json
from urllib.parse import urlencode
from uuid import uuid4

import httpx2
import pytest
from django.test import Client
from django.urls import reverse

from rounds.models import IssueEvent, Round, Score
from tests.environment import eventually
from tests.rounds.github.conftest import MODELS, labels
from tests.rounds.github.stand_in import Fault
from tests.rounds.packs import label_of

pytestmark = pytest.mark.slow

SECRET = "a webhook secret"


def headers_for(name, body, secret=SECRET, delivery=None):
    signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    sent = {"X-GitHub-Event": name, "X-GitHub-Delivery": delivery or str(uuid4())}
    return sent | {"X-Hub-Signature-256": signature}


@pytest.fixture
def deliver(db, github, models, monkeypatch):
    monkeypatch.setenv("ASSAY_WEBHOOK_SECRET", SECRET)
    github.poster = "ada"  # The site has a person's token.

    def send(event, as_form=False, **options):
        text, kind = json.dumps(event[1]), "application/json"
        if as_form:
            text, kind = urlencode({"payload": text}), "application/x-www-form-urlencoded"
        headers = headers_for(event[0], text.encode(), **options)
        client = Client(enforce_csrf_checks=True)
        return client.post(reverse("rounds:github-webhook"), text, kind, headers=headers)

    return send


@pytest.fixture
def round_(github, clone, deliver, run_jobs):
    assert deliver(github.label(MODELS), as_form=True).status_code == 202
    run_jobs()
    return Round.objects.get()


def counted():
    return sum(sum(score.tally["outcomes"].values()) for score in Score.objects.all())


def test_an_unsigned_event_is_refused(github, deliver, client, monkeypatch):
    assert deliver(github.label(), secret="another").status_code == 403
    assert client.post(reverse("rounds:github-webhook"), {}).status_code == 403
    monkeypatch.setenv("ASSAY_WEBHOOK_SECRET", "")
    assert deliver(github.label(), secret="").status_code == 403
    assert not IssueEvent.objects.exists()


def test_events_that_ask_nothing_are_answered_and_dropped(github, deliver, run_jobs):
    assert deliver(("ping", {"zen": "Keep it simple."})).status_code == 200
    assert deliver(github.reply("Nice.")).status_code == 200
    assert deliver(("issues", {"action": "labeled"})).status_code == 400
    deliver(github.label(by="tom"))
    run_jobs()
    assert github.requests == ["GET collaborators/tom/permission"]


def test_a_choice_in_the_issue_shows_on_the_site(github, deliver, run_jobs, round_, maintainer):
    page = maintainer.get(round_.get_absolute_url()).text
    assert "acme/shop#7" in page
    assert "aardvark" not in page
    assert "issue 7" in maintainer.get(reverse("rounds:list")).text
    deliver(github.reply(f"/assay choose {label_of(round_, 'aardvark')}"))
    run_jobs()
    maintainer.post(reverse("rounds:choose", args=[round_.pk]), {"label": "none"})
    run_jobs()
    (pull,) = github.pulls
    assert pull["html_url"] in maintainer.get(round_.get_absolute_url()).text
    assert (len(github.said()), counted()) == (2, 2)


def test_a_choice_on_the_site_reaches_the_issue(github, deliver, run_jobs, round_, maintainer):
    label = label_of(round_, "aardvark")
    maintainer.post(reverse("rounds:choose", args=[round_.pk]), {"label": label})
    run_jobs()
    assert "Revealed by maintainer" in github.said("## Reveal")[0]
    deliver(github.reply("/assay choose none"))
    run_jobs()
    assert github.said()[-1].startswith("The first choice stands")
    assert (len(github.said()), len(github.pulls), counted()) == (3, 1, 2)
    assert [entry["choice"] for entry in json.loads(github.scoreboard())["rounds"]] == [label]


def test_a_round_abandoned_on_the_site_is_revealed_in_the_issue(
    github, run_jobs, round_, maintainer
):
    maintainer.post(reverse("rounds:abandon", args=[round_.pk]))
    run_jobs()
    assert "abandoned" in github.said("## Reveal")[0]


def test_redelivery_posts_a_board_that_was_paid_for_once(github, clone, deliver, run_jobs, viewer):
    event, github.faults = github.label(MODELS), [Fault("POST issues", 500, times=99)]
    deliver(event, delivery="one")
    run_jobs()
    assert "is unfinished" in viewer.get(Round.objects.get().get_absolute_url()).text
    github.faults = []
    deliver(event, delivery="one")
    run_jobs()
    assert len(github.said()) == 1
    assert "is unfinished" not in viewer.get(Round.objects.get().get_absolute_url()).text


def test_a_stored_pack_runs_without_a_clone(github, clone, deliver, run_jobs, version):
    name, payload = github.label(f"{MODELS}\npack: doubling")
    payload["repository"]["clone_url"] = ""
    deliver((name, payload))
    run_jobs()
    assert Round.objects.get().version == version


def test_a_repositorys_pack_cannot_read_the_sites_disk(github, clone, deliver, run_jobs, tmp_path):
    clone.pin("abcdef1", repo=tmp_path)
    deliver(github.label(MODELS))
    run_jobs()
    assert "must be a commit of this repository" in github.said()[0]


def test_a_served_site_takes_events_that_come_at_once(github, clone, models, new_site):
    site = new_site(ASSAY_WEBHOOK_SECRET=SECRET)
    site.serve()

    def send(name, payload):
        body = json.dumps(payload).encode()
        for _ in range(2):
            headers = headers_for(name, body)
            url = f"{site.url}/github/webhook"
            assert httpx2.post(url, content=body, headers=headers, timeout=60).status_code == 202

    send(*github.label(MODELS))
    (board,) = eventually(github.said)
    (label,) = labels(board)
    site.json("choose", site.query("SELECT id FROM rounds_round")[0][0], label)
    eventually(lambda: github.pulls)
    send(*github.reply(f"/assay choose {label}"))
    eventually(lambda: site.count("rounds_issueevent WHERE state = 'done'") == 5)
    assert (len(github.said()), len(github.pulls), site.count("rounds_round")) == (2, 1, 1)
    assert not [request for request in github.writes if request.startswith("DELETE")]
