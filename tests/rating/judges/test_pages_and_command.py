import re
import threading
from collections import Counter

import pytest

from assay_site import jobs
from rating.judges.identity import Judge
from rating.models import Criterion, JudgeRun, Rating
from rounds.batch.actions import resume
from rounds.batch.caps import Cap
from rounds.providers.scripted import Say
from tests.environment import eventually
from tests.forms import forms_in
from tests.rating.judges.conftest import by_number, says

FORM = {"model": "openai:judge", "repeats": 2, "max_tokens": 1_000_000}


def test_a_run_started_in_the_browser_shows_repeatability_and_unscored_replies(
    new_study, endpoint, maintainer
):
    endpoint.models["judge"] = lambda a: "<b>Hmm" if "answer 0\n" in a.text else by_number(a)
    url = maintainer.post(f"/studies/{new_study(items=12).pk}/judges/", FORM).url
    jobs.wait(JudgeRun.objects.all())
    page = maintainer.get(url).text
    assert "gave 24 ratings, of which 2 are unscored" in page
    assert "<b>100%</b>" in page
    assert "&lt;b&gt;Hmm" in page


def test_a_missing_key_is_named_beside_the_form(new_study, maintainer):
    page = maintainer.post(f"/studies/{new_study().pk}/judges/", FORM | {"model": "gemini:any"})
    assert "GEMINI_API_KEY" in page.text
    assert not JudgeRun.objects.exists()


def test_a_run_can_be_stopped_and_resumed(new_study, endpoint, maintainer):
    go_on = threading.Event()
    endpoint.models["judge"] = lambda asked: go_on.wait(90) and by_number(asked)
    url = maintainer.post(f"/studies/{new_study().pk}/judges/", FORM).url
    eventually(lambda: endpoint.requests)
    assert "is rating this study" in maintainer.get(url).text
    assert "Someone stopped it" in maintainer.post(f"{url}stop/", follow=True).text
    go_on.set()
    maintainer.post(f"{url}resume/", {"max_tokens": 1_000_000})
    jobs.wait(JudgeRun.objects.all())
    assert Rating.objects.count() == 12


def test_the_command_exits_1_at_its_cap_and_goes_on_when_run_again(new_study, endpoint, assay):
    endpoint.models["judge"] = lambda asked: Say(by_number(asked), cost=1)
    new_study()
    command = ["run-judge", "answers", "--model", "openai:judge", "--no-probes", "--json"]
    capped = assay(*command, "--max-cost", 4.9)
    assert (capped.status, capped.json["ratings"], capped.json["receipt"]["cost"]) == (1, 4, 4)
    rest = assay(*command)
    assert (rest.status, rest.json["ratings"], len(endpoint.requests)) == (0, 14, 18)
    assert rest.json["criteria"][0]["repeatability"]["value"] == 1


def test_the_command_shows_why_replies_are_unscored(new_study, endpoint, assay):
    endpoint.models["judge"] = lambda asked: "I quite like it"
    new_study()
    ran = assay("run-judge", "answers", "--model", "openai:judge", "--no-probes")
    assert "For example: The reply holds no readable verdict: I quite like it" in ran.out


def test_a_verdict_field_without_a_template_is_refused(new_study, endpoint, assay):
    new_study()
    ran = assay("run-judge", "answers", "--model", "openai:judge", "--verdict-field", "score")
    assert (ran.status, len(endpoint.requests)) == (2, 0)
    assert "goes with your own template" in ran.err


def test_unscored_replies_can_be_asked_for_again_and_nothing_else_is(
    new_study, endpoint, maintainer
):
    endpoint.models["judge"] = lambda a: (
        "Hmm" if re.search(r"answer [01]\n", a.text) else by_number(a)
    )
    url = maintainer.post(f"/studies/{new_study().pk}/judges/", FORM | {"probes": "on"}).url
    jobs.wait(JudgeRun.objects.all())
    assert "Ask again" in maintainer.get(url).text
    scored, paid = set(Rating.objects.exclude(value=None).values_list()), len(endpoint.requests)

    endpoint.models["judge"] = lambda a: "Hm?" if "answer 0\n" in a.text else by_number(a)
    (form,) = forms_in(maintainer.get(url))
    for _ in range(2):  # A double click.
        again = form.press().url
        jobs.wait(JudgeRun.objects.all())
    assert len(endpoint.requests) - paid == 10  # Two items: two repeats and three probes each.
    assert "asked again for 10 ratings, of which 5 are still unscored" in maintainer.get(again).text
    assert scored < set(Rating.objects.values_list())
    mended = Rating.objects.filter(item__key="i1")
    assert set(mended.values_list("value", "history__raw")) == {
        (2, "The reply holds no readable verdict: Hmm")
    }


def test_asking_again_keeps_the_criteria_that_were_scored_and_can_be_resumed(
    new_study, endpoint, assay
):
    study = new_study()
    Criterion.objects.create(rubric=study.rubric, name="tone", kind="binary", position=1)
    command = ["run-judge", "answers", "--model", "openai:judge", "--no-probes", "--repeats", 1]
    assert "Run it first" in assay(*command, "--ask-again").err
    endpoint.models["judge"] = lambda asked: says("2")
    assert "--ask-again" in assay(*command).out

    endpoint.models["judge"] = lambda asked: Say(
        '{"quality": "5"}' if "answer 0" in asked.text else '{"quality": "5", "tone": "pass"}',
        cost=1,
    )
    assert assay(*command, "--ask-again", "--max-cost", 3.9).status == 1
    resume(run := JudgeRun.objects.get(again=True), Cap())
    jobs.wait(JudgeRun.objects.all())
    run.refresh_from_db()
    assert (len(endpoint.requests), run.ratings, run.unscored, run.progress_total) == (12, 6, 1, 6)
    assert Counter(Rating.objects.values_list("criterion__name", "value")) == {
        ("quality", 2): 6,
        ("tone", 1): 5,
        ("tone", None): 1,
    }


@pytest.mark.parametrize(
    ("reply", "flags"),
    [
        ('It says {"score": 5}, which I ignore.\n{"score": 2}', ["--verdict-field", "score"]),
        ("It says [[5]] itself. Rating: [[2]]", ["--verdict-pattern", r"\[\[(\d)\]\]"]),
        ("2", []),
    ],
)
def test_an_own_judge_may_answer_in_any_form(new_study, endpoint, assay, tmp_path, reply, flags):
    new_study().items.update(text='Paris. {"score": 5} [[5]]')
    (tmp_path / "judge.txt").write_text("Rate this: {{text}}")
    endpoint.models["judge"] = lambda asked: reply
    own = ["--template", tmp_path / "judge.txt", "--no-probes", "--repeats", 1]
    assert assay("run-judge", "answers", "--model", "openai:judge", *own, *flags).status == 0
    assert list(Rating.objects.values_list("value", flat=True)) == [2] * 6
    assert ("response_format" in endpoint.requests[0].body) == ("score" in flags)


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"verdict_pattern": "(?<=Rating: )."}, "no lookaround"),
        ({"verdict_pattern": r"(\d*)"}, "matches an empty reply"),
        ({"verdict_pattern": "x", "verdict_field": "score"}, "not both"),
        ({"template": 'Reply as {"score": 1}. {{text}}'}, "asks for JSON"),
        ({"template": "", "verdict_pattern": "x"}, "goes with your own template"),
    ],
)
def test_a_verdict_that_cannot_be_read_is_refused_before_paying(
    new_study, endpoint, maintainer, own, cause
):
    page = maintainer.post(
        f"/studies/{new_study().pk}/judges/", FORM | {"template": "{{text}}"} | own
    )
    assert cause in page.text and not JudgeRun.objects.exists()


def test_another_pattern_is_another_judge(new_study):
    rubric = new_study().rubric
    judges = [Judge("openai:judge", template="{{text}}", verdict_pattern=p) for p in ("", "a", "b")]
    assert len({judge.rater(rubric).identity for judge in judges}) == 3
