import pytest

from packs.loader import load_pack
from packs.store import store
from rating import from_pack, rubrics
from rating.models import Criterion, Rating, Study
from rounds.decision import NONE, choose
from rounds.providers.scripted import writes
from tests.rating.raters import Person
from tests.rounds import conftest
from tests.rounds.packs import RIGHT, write_pack

folder, version, models, play = conftest.folder, conftest.version, conftest.models, conftest.play


def send(client, version):
    return client.post(f"/studies/from-pack/{version.pack_id}/", follow=True).text


def verdicts(study):
    checked = Rating.objects.filter(criterion__rubric=study.rubric, rater__kind="check")
    return sorted(checked.values_list("item__system", "value"))


def test_only_decided_attempts_with_an_artefact_are_sent_and_only_once(maintainer, version, play):
    round_ = play("aardvark", "bumblebee", "chatterbox")
    assert "no attempts to rate yet" in send(maintainer, version)
    assert not Study.objects.exists()
    choose(round_, NONE)
    assert "Sent 2 attempts" in send(maintainer, version)
    assert "already" in send(maintainer, version)
    study = Study.objects.get()
    assert verdicts(study) == [("openai:aardvark", 1), ("openai:bumblebee", 0)]
    criterion = Criterion(name=from_pack.CRITERION, kind="binary", question="Reworded?")
    rubrics.publish(study, "", [criterion])
    assert verdicts(study) == [("openai:aardvark", 1), ("openai:bumblebee", 0)]


def test_a_rater_sees_what_was_produced_but_no_model_and_no_verdict(version, models, play):
    code = "# By Aardvark, a Claude model\ndef double(n):\n    return f'{n} | aardvark <b>*x*'\n"
    models["aardvark"] = writes({"solution.py": code})
    play("aardvark", n=1)
    page = Person(from_pack.send(version.pack)[0].study).look().page
    assert "<td>3 | [hidden] &lt;b&gt;*x*</td>" in page
    assert "double a number" in page and "if you read code" in page
    assert not any(
        word in page.lower() for word in ("aardvark", "claude", "does not double", "<td>6")
    )


def test_without_an_outcome_script_the_change_itself_is_shown(db, tmp_path, play):
    plain = store(load_pack(write_pack(tmp_path / "plain", files={"outcome.py": None})))
    play("aardvark", n=1, version=plain)
    assert "+" + RIGHT.splitlines()[1] in from_pack.send(plain.pack)[0].study.items.get().text


@pytest.mark.usefixtures("models")
def test_many_attempts_go_on_in_the_background(monkeypatch, version, play, run_jobs):
    monkeypatch.setattr("assay.chunks.CHUNK", 1)
    play("aardvark", n=3)
    (sent,) = from_pack.send(version.pack)
    assert (sent.added, sent.goes_on) == (1, True)
    run_jobs()
    assert verdicts(sent.study) == [("openai:aardvark", 1)] * 3


def test_what_an_attempt_produced_keeps_its_white_space(version, models, play):
    code = "def double(n):\n    return f' {n}  a\\n\\tb '\n"
    models["aardvark"] = writes({"solution.py": code})
    play("aardvark", n=1)
    assert "<td> 3  a\n\tb </td>" in Person(from_pack.send(version.pack)[0].study).look().page
