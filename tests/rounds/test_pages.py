from datetime import UTC, datetime

import pytest

from packs.loader import load_pack
from packs.store import store
from rounds.decision import abandon
from rounds.models import Round
from tests.browser import accessibility_faults
from tests.rounds.packs import BREAKS_ON_A_PASS, write_pack


def test_a_round_starts_from_the_browser(version, models, maintainer):
    form = {"pack": "doubling", "models": "openai:aardvark\r\nopenai:bumblebee"}
    assert "0 of 2 attempts ended" in maintainer.post("/rounds/new/", form, follow=True).text
    maintainer.post("/rounds/new/", form | {"kind": "repeat", "n": 4})
    assert Round.objects.get(kind="repeat").attempts.count() == 8


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("gpt", "is not a model"),
        ("gemini:flash", "GEMINI_API_KEY"),
        ("", "no key is set"),
        ("simulated:careful", "know only the built-in packs"),
        ("ollama:qwen3 " * 13, "at most 12 attempts"),
    ],
)
def test_a_round_that_cannot_start_says_why_and_keeps_the_form(version, maintainer, typed, cause):
    page = maintainer.post("/rounds/new/", {"pack": "doubling", "models": typed}).text
    assert cause in page and typed in page
    assert not Round.objects.exists()


def test_the_form_offers_a_live_round_only_with_a_key(maintainer, monkeypatch):
    assert "simulated:careful" in maintainer.get("/rounds/new/").text
    monkeypatch.setenv("GEMINI_API_KEY", "abc")
    assert "gemini:gemini-flash" in maintainer.get("/rounds/new/").text
    monkeypatch.setenv("ASSAY_MODELS", "codex+openai:gpt-5.4")
    assert "codex+openai:gpt-5.4" in maintainer.get("/rounds/new/").text


def test_no_simulated_model_is_offered_for_a_pack_of_ones_own(version, maintainer):
    for address in ("/rounds/new/", "/rounds/new/?pack=doubling"):
        page = maintainer.get(address).text
        assert "doubling" in page and "Ask an admin to add one" in page
        assert "simulated:" not in page
    for address in ("/rounds/new/?simulated=1", "/rounds/new/?pack=split-the-bill"):
        page = maintainer.get(address).text
        assert "simulated:careful" in page and "doubling" not in page
    mixed = {"pack": "split-the-bill", "models": "simulated:careful, ollama:qwen3"}
    assert "cannot share a round" in maintainer.post("/rounds/new/", mixed).text


def test_rounds_are_filtered_by_pack_status_and_date(play, viewer, tmp_path):
    old = play("chatterbox")
    abandon(old)
    Round.objects.update(created=datetime(2026, 3, 1, 23, 59, tzinfo=UTC))
    new = play("chatterbox", version=store(load_pack(write_pack(tmp_path / "other"))))

    def found(**filters):
        return viewer.get("/rounds/", filters).context["page"].rows

    assert found() == [new, old]
    assert found(pack="other") == found(status="ready") == found(since="2026-03-02") == [new]
    assert found(until="2026-03-01") == found(q=old.short_id) == found(q="DOUBL") == [old]
    assert "Enter a valid date" in viewer.get("/rounds/", {"since": "soon"}).text


def test_only_an_admin_reads_why_a_check_broke(play, viewer, admin, tmp_path):
    folder = write_pack(tmp_path / "broken", files={"check.py": BREAKS_ON_A_PASS})
    round_ = play("aardvark", version=store(load_pack(folder)))
    blind = round_.get_absolute_url()
    assert ["the answer" in who.get(blind).text for who in (admin, viewer)] == [True, False]
    abandon(round_)
    for url in (round_.get_absolute_url(), round_.attempts.get().get_absolute_url()):
        assert "the answer" in admin.get(url).text
        assert "the answer" not in viewer.get(url).text


def test_a_round_in_a_browser_from_start_to_scoreboard(page):
    from playwright.sync_api import expect

    page.goto("/rounds/new/?pack=split-the-bill")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_text("Who wrote which stays hidden")).to_be_visible()
    assert accessibility_faults(page) == []
    page.locator(".attempt button").first.click()
    expect(page.get_by_text("It was written by")).to_be_visible()
    page.get_by_role("link", name="the scoreboard").click()
    expect(page.locator(".chart svg").first).to_be_visible()
    assert accessibility_faults(page) == []
