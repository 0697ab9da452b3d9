"""No model is paid for, or scored on, a pack whose check cannot be believed."""

import pytest

from packs.loader import load_pack
from packs.models import Validation
from packs.pack import PackError
from packs.store import store
from rounds.models import Attempt, Call, Round
from tests.rounds.packs import RIGHT, WRONG, write_pack

UNSOUND = {
    "The reference solution fails": {"reference/solution.py": WRONG},
    "The untouched fixture passes": {"fixture/solution.py": RIGHT},
}


@pytest.mark.parametrize("command", ["run", "repeat"])
@pytest.mark.parametrize("said", UNSOUND)
def test_a_command_refuses_an_invalid_pack(assay, models, tmp_path, command, said):
    folder = write_pack(tmp_path / "bad", files=UNSOUND[said])
    ran = assay(command, folder, "--models", "openai:aardvark")
    assert (ran.status, Round.objects.count(), Call.objects.count()) == (2, 0, 0)
    assert said in " ".join(ran.err.split())


def test_a_round_from_the_site_validates_first_and_the_next_is_refused(play, tmp_path):
    files = UNSOUND["The reference solution fails"]
    version = store(load_pack(write_pack(tmp_path / "bad", files=files)))
    round_ = play("aardvark", "bumblebee", version=version, n=2)
    assert {attempt.outcome for attempt in round_.attempts.all()} == {"check_error"}
    assert (Call.objects.count(), Validation.objects.count()) == (0, 1)
    assert not Attempt.objects.judged()
    with pytest.raises(PackError, match="The reference solution fails"):
        play("aardvark", version=version)


def test_a_version_is_validated_once(play):
    assert [play("aardvark", "bumblebee").passed for _ in range(2)] == [1, 1]
    assert Validation.objects.get().valid


@pytest.mark.parametrize(
    "earlier",
    [{"valid": False, "findings": {"format": 2}}, {"valid": True, "findings": {"format": 1}}],
)
def test_one_that_gave_no_verdict_or_had_other_rules_is_done_again(play, version, earlier):
    Validation.objects.create(version=version, **Validation.ending("done"), **earlier)
    assert play("aardvark").passed == 1
    assert Validation.objects.count() == 2
