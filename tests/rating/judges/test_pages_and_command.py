import threading

from assay_site import jobs
from rating.models import JudgeRun, Rating
from rounds.providers.scripted import Say
from tests.environment import eventually
from tests.rating.judges.conftest import by_number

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
    capped = assay(*command, "--max-cost", 4)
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
