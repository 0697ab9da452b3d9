"""Nothing of a blind run shows until its choice is made."""

import pytest

from calibration.report import report_data
from packs.models import StoredPack
from rating import from_pack
from rounds.models import Attempt, Call, Document, Round, Run, Score
from rounds.providers.scripted import writes
from tests.rounds.packs import RIGHT
from tests.rounds.suites.conftest import BOTH


@pytest.mark.slow
def test_no_door_shows_a_name_or_a_result_until_the_choice(assay, suite, sums, models, admin):
    sums().rename(suite / "sums")
    signed = writes({"solution.py": f"# By aardvark\n{RIGHT}"})
    models["aardvark"] = lambda a: signed(a) if "tools" in a.body else models["right"](a)
    models["bumblebee"] = lambda a: "No."
    command = ("eval", suite, *BOTH, "--blind", "--limit", "2", "--json")
    capped = assay(*command, "--max-tokens", "900")
    run = Run.objects.get()
    assert (capped.status, "systems" in capped.json) == (1, False)
    assert "Passed" not in admin.get(run.get_absolute_url()).text

    ran = assay(*command)
    assert sorted(each["passed"] for each in ran.json["systems"]) == [0, 4]
    rows = [run, run.job.suite, *Round.objects.all(), *Attempt.objects.all()]
    rows += [*Document.objects.all(), *StoredPack.objects.all()]
    paths = [row.get_absolute_url() for row in rows] + ["/", "/rounds/", "/scoreboard/", "/suites/"]
    paths += [f"{a.get_absolute_url()}patch/" for a in Attempt.objects.all()]
    paths += [f"/rounds/{each.pk}/documents.zip" for each in Round.objects.all()]
    seen = [admin.get(path, follow=True).text for path in paths] + [ran.out]
    round_ = Attempt.objects.first().round.short_id
    for words in (
        ["compare", run.short_id],
        ["scoreboard", "a"],
        ["apply", round_],
        ["abandon", round_],
    ):
        answer = assay(*words, "--json")
        seen += [answer.out, answer.err]
    seen.append(str(report_data.gather(report_data.select())))
    assert not [text for text in seen if "aardvark" in text or "bumblebee" in text]
    assert not (Score.objects.exists() or Round.objects.exclude(passed=None).exists())
    assert not [pack for pack in StoredPack.objects.all() if from_pack.send(pack)]
    assert "still blind" in assay("eval", suite / "a", "--models", "openai:aardvark").err

    best = next(each["label"] for each in ran.json["systems"] if each["passed"])
    assert assay("choose", run.short_id, best, "--json").json["labels"][best] == "openai:aardvark"
    assert Score.objects.count() == Attempt.objects.counted().count() == 4
    named = assay("eval", suite, *BOTH, "--limit", "2", "--json")
    assert (named.json["calls"], named.json["systems"][0]["system"]) == (0, "openai:aardvark")


@pytest.mark.parametrize("again", [["eval"], ["eval", "--race"], ["run", "--limit", "3"]])
def test_a_blind_datasets_answers_are_not_shown_by_another_run(assay, sums, again):
    blind = assay("run", sums(), "--models", "openai:right,openai:small", "--json").json["run"]
    command = (*again, sums(), "--models", "openai:right,openai:small")
    refused = assay(*command)
    assert (refused.status, Run.objects.count(), "still blind" in refused.err) == (2, 1, True)
    assay("choose", blind, "none")
    assert assay(*command).status == 0


@pytest.mark.slow
def test_a_blind_run_reuses_nothing_that_was_shown_by_name(assay, sums):
    request = (sums(), "--models", "openai:right,openai:small", "--json")
    paid = assay("eval", *request, "--limit", "2").json["calls"]
    blind = Run.objects.get(pk=assay("run", *request).json["run"])
    assert assay("run", *request).json["run"] == str(blind.pk)
    assert (blind.calls.count(), Call.objects.count()) == (blind.size, paid + blind.size)
    assay("choose", blind.short_id, "none")
    assert assay("eval", *request).json["calls"] == 0
    assert assay("run", *request).json["run"] != str(blind.pk)


@pytest.mark.slow
def test_a_blind_run_is_said_to_wait_for_a_choice(assay, suite, admin):
    assay("eval", suite, *BOTH, "--blind")
    run = Run.objects.get()
    home, listed = admin.get("/").text, admin.get("/rounds/").text
    assert "1 blind run waits for a choice" in home
    assert run.get_absolute_url() in home and run.get_absolute_url() in listed
    assert not [each for each in Round.objects.all() if each.get_absolute_url() in home]
    assay("choose", run.short_id, "none")
    assert "Nothing needs attention" in admin.get("/").text
