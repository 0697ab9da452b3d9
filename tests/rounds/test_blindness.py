"""Until the choice, nothing tells who is who."""

import logging

from django.apps import apps

from assay_site.jobs import claims
from rounds.decision import abandon, choose
from rounds.models import Attempt, Scoreboard
from rounds.providers.scripted import Raw, turns, writes
from rounds.scoreboard.tally import Tally
from rounds.start import start_round
from tests.rounds.packs import RIGHT, label_of

TELLS = ("aardvark", "bumblebee", "openai", "0.025", "$")


def tells_in(text):
    return [tell for tell in TELLS if tell in text.lower()]


def test_no_page_or_log_line_names_a_model_a_cost_or_an_attempts_id(play, admin, caplog):
    caplog.set_level(logging.WARNING)
    round_ = play("aardvark", "bumblebee")
    url = round_.get_absolute_url()
    pages = [url, f"{url}?cases=all", "/rounds/", "/scoreboard/", "/team/log/", "/packs/doubling/"]
    text = "".join(admin.get(page).text for page in pages) + caplog.text
    assert tells_in(text) == []
    assert not any(str(attempt.pk) in text for attempt in round_.attempts.all())
    assert round_.short_id not in admin.get("/rounds/", {"q": "aardvark"}).text


def test_transcripts_and_patches_exist_only_after_the_reveal(play, admin):
    round_ = play("aardvark")
    url = round_.attempts.get().get_absolute_url()
    assert [admin.get(page).status_code for page in (url, f"{url}patch/")] == [404, 404]
    choose(round_, "A")
    assert "write_file" in admin.get(url).text
    assert "+    return n * 2" in admin.get(f"{url}patch/").text


def test_a_self_naming_model_is_masked_on_the_board_but_not_in_the_patch(play, models, admin):
    signed = f"# By aardvark, of OpenAI.\n{RIGHT}"
    models["aardvark"] = writes({"solution.py": signed, "aardvark_notes.md": "Hello"})
    models["bumblebee"] = writes({"solution.py": "raise SystemError('Bumblebee gives up')"})
    round_ = play("aardvark", "bumblebee")
    page = admin.get(round_.get_absolute_url()).text
    assert tells_in(page) == []
    assert "[hidden]_notes.md" in page and "[hidden] gives up" in page
    label = label_of(round_, "aardvark")
    choose(round_, label)
    assert "By aardvark" in admin.get(f"{round_.get_absolute_url()}attempts/{label}/patch/").text


def test_progress_is_the_same_whichever_attempt_ends_first(version, models, viewer):
    pages = []
    for first in "AB":
        round_ = start_round(version, "openai:aardvark,openai:bumblebee")
        claims.claim_and_perform(Attempt, round_.attempts.get(label=first).pk)
        page = viewer.get(round_.get_absolute_url()).text
        pages.append(page[page.index('role="status"') : page.index("<noscript>")])
        assert "Attempt A" not in page and tells_in(page) == []
    assert pages[0] == pages[1]
    assert "1 of 2 attempts ended" in pages[0]


def test_labels_are_drawn_at_random(version, models):
    rounds = [start_round(version, "openai:aardvark,openai:bumblebee") for _ in range(40)]
    assert {label_of(round_, "aardvark") for round_ in rounds} == {"A", "B"}


def test_an_undecided_round_counts_nowhere_until_it_is_abandoned(play):
    round_ = play("aardvark", "bumblebee")
    assert not Attempt.objects.counted() and not Scoreboard.objects.all()
    abandon(round_)
    entered = sum(Tally(**score.tally).judged for score in Scoreboard.objects.get().scores.all())
    assert Attempt.objects.counted().count() == entered == 2


def test_no_key_reaches_the_database_or_a_page(play, models, admin):
    def echoes(asked):
        return Raw({"error": {"message": f"Refused {asked.headers['authorization']}"}}, 401)

    models["m"] = echoes
    models["n"] = turns("My key is scripted-endpoint-key")
    round_ = play("m", "n", "aardvark")
    abandon(round_)
    stored = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert "Refused Bearer [key]" in stored
    assert "scripted-endpoint-key" not in stored + admin.get("/rounds/new/").text
