"""A round's links and buttons stay with its own version of the pack."""

import html
import re
from importlib import import_module

import pytest
from django.apps import apps

from packs.loader import load_pack
from packs.models import PackVersion
from packs.store import set_retired, store
from rounds.models import Round, Scoreboard
from tests.forms import form_with


@pytest.fixture
def supersede(folder):
    """Store the pack's folder with another brief, and the same `version` in its pack.toml."""

    def change(brief="Another brief."):
        (folder / "brief.md").write_text(brief)
        return store(load_pack(folder))

    return change


def link(page, words):
    found = re.search(rf'href="([^"]+)">{words}<', page.text)
    return found and html.unescape(found[1])


@pytest.mark.slow
def test_an_old_round_leads_to_its_own_version_and_runs_more_of_it(play, supersede, maintainer):
    old = play("aardvark", n=1)
    play("aardvark", n=1, version=supersede())
    page, own = maintainer.get(old.get_absolute_url()), Scoreboard.objects.get(version=old.version)
    assert link(page, "doubling") == old.version.get_absolute_url()
    assert f'href="{own.get_absolute_url()}">Scoreboard' in page.text

    more = link(maintainer.get(own.get_absolute_url()), "Run more attempts")
    start = maintainer.get(more)
    assert "not the current one" in start.text
    form_with(start, "Start").press(n=1)
    assert Round.objects.latest("created").version == old.version

    set_retired(old.pack, True, None)
    assert not link(maintainer.get(own.get_absolute_url()), "Run more attempts")
    for address in (more, "/rounds/new/?pack=doubling"):
        start = maintainer.get(address)
        assert "doubling is retired" in start.text
        assert form_with(start, "Start").press(models="openai:aardvark").status_code == 200
    assert Round.objects.count() == 3


def test_a_hidden_number_of_attempts_does_not_stop_a_blind_round(version, models, maintainer):
    form = form_with(maintainer.get("/rounds/new/?pack=doubling"), "Start")
    assert form.press(models="openai:aardvark", n=0, kind="repeat").status_code == 200
    assert form.press(models="openai:aardvark", n=0).url == Round.objects.get().get_absolute_url()


def test_no_two_versions_have_one_label(version, supersede, admin):
    def edit(brief):
        form = form_with(admin.get("/packs/doubling/edit/"), "Save and validate")
        form.press("Save and validate", brief=brief)

    edit("Edited.")
    supersede()
    edit("Edited again.")
    labels = [each.label for each in PackVersion.objects.order_by("pk")]
    assert labels == ["1", "2", "1 rev. 2", "3"]
    assert "1 rev. 2" in admin.get("/packs/doubling/versions/").text
    PackVersion.objects.update(revision=1)  # As format 1 has them.
    import_module("packs.migrations.0006_number_revisions").number(apps, None)
    assert [each.label for each in PackVersion.objects.order_by("pk")] == labels


def test_going_back_to_a_version_does_not_undo_a_newer_one_unseen(version, supersede, admin):
    supersede()
    form = form_with(admin.get(version.get_absolute_url()), "Make this one current")
    newest = supersede("A third brief.")
    assert "Nothing was changed" in admin.get(form.press().url).text
    version.pack.refresh_from_db()
    assert version.pack.current == newest


def test_an_edit_that_would_undo_a_colleagues_files_names_them(version, admin):
    mine, theirs = (
        form_with(admin.get("/packs/doubling/edit/"), "Save and validate") for _ in "ab"
    )
    theirs.press(
        "Save and validate",
        new_path="fixture/notes.md",
        new_text="Notes.",
        brief="Theirs.",
        max_turns=3,
    )
    assert (
        "would also undo the change to brief.md, remove fixture/notes.md, "
        "undo the change to “budget” in pack.toml."
    ) in mine.press("Save and validate", brief="Mine.").text
