import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from assay.errors import InputError
from assay_site.models import LogEntry
from rounds.decision import AlreadyDecided, abandon, choose, round_revealed
from rounds.models import Round, Score
from rounds.start import start_round
from tests.rounds.packs import label_of


def test_choosing_reveals_every_receipt(play, maintainer):
    round_ = play("aardvark", "bumblebee")
    url, label = round_.get_absolute_url(), label_of(round_, "aardvark")
    page = maintainer.post(f"{url}choose/", {"label": label}, follow=True).text
    assert "written by <b>openai:aardvark</b>" in page and "openai:bumblebee" in page
    assert "<dt>Cost</dt><dd>$0.025</dd>" in page and "<dt>Cost</dt><dd>unknown</dd>" in page
    assert f"{url}attempts/{label}/patch/" in page
    assert str(LogEntry.objects.last()) == f"maintainer chose {label} in {round_}"


def test_only_a_passing_attempt_can_be_chosen(play):
    round_ = play("aardvark", "bumblebee")
    with pytest.raises(InputError, match="did not pass"):
        choose(round_, label_of(round_, "bumblebee"))
    with pytest.raises(InputError, match="There is no attempt"):
        choose(round_, "Z")
    choose(round_, " None ")
    assert (round_.status, round_.choice) == ("decided", "")


def test_a_viewer_cannot_choose(play, viewer):
    round_ = play("aardvark")
    assert viewer.post(f"{round_.get_absolute_url()}choose/", {"label": "A"}).status_code == 403
    assert "Choose A" not in viewer.get(round_.get_absolute_url()).text


def test_a_choice_is_final(play):
    round_ = play("aardvark")
    choose(round_, "a")
    for second in (lambda: choose(round_, "none"), lambda: abandon(round_)):
        with pytest.raises(AlreadyDecided, match="Attempt A was chosen"):
            second()


def test_two_people_choosing_at_once_give_one_choice(transactional_db, play):
    round_, together, told = play("aardvark", "aardvark"), threading.Barrier(2), []

    def tell(round, **_):
        told.append(round.choice)

    def try_to_choose(label):
        together.wait()
        try:
            choose(Round.objects.get(), label)
        except AlreadyDecided:
            return None
        finally:
            connection.close()
        return label

    round_revealed.connect(tell)
    with ThreadPoolExecutor(2) as pool:
        winners = [label for label in pool.map(try_to_choose, "AB") if label]
    round_.refresh_from_db()
    assert winners == told == [round_.choice]
    assert Score.objects.get().tally["outcomes"] == {"pass": 2}


def test_a_running_round_can_be_abandoned_but_not_chosen_in(version, models, maintainer):
    round_ = start_round(version, "openai:aardvark")
    with pytest.raises(InputError, match="still running"):
        choose(round_, "none")
    page = maintainer.post(f"{round_.get_absolute_url()}abandon/", follow=True).text
    assert "openai:aardvark" in page and "says nothing about the model" in page
    assert Score.objects.get().tally["outcomes"] == {"check_error": 1}
