import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from assay import judge
from assay.errors import InputError
from assay.results import CannotCheck
from tests.environment import ROOT


def labelled(n=200, accuracy=0.9, seed=0):
    rng = np.random.default_rng(seed)
    human = rng.random(n) < 0.5
    return np.where(rng.random(n) < accuracy, human, ~human), human


def table(both, judge_only, people_only, neither):
    cells = [(1, 1)] * both + [(1, 0)] * judge_only + [(0, 1)] * people_only + [(0, 0)] * neither
    return tuple(map(list, zip(*cells, strict=True)))


@pytest.mark.parametrize(
    ("counts", "verdict", "words"),
    [
        ((20, 30, 30, 20), "FAIL", "below chance"),
        ((25, 25, 25, 25), "FAIL", "at chance"),
        ((80, 20, 0, 0), "FAIL", "at chance"),
        ((33, 17, 17, 33), "FAIL", "weak"),
        ((35, 15, 15, 35), "PROVISIONAL", "unlikely to settle"),
        ((15, 5, 5, 15), "PROVISIONAL", "more labels would settle"),
        ((150, 50, 50, 150), "PASS", "clears the bar"),
        ((20, 0, 0, 20), "PASS", "clears the bar"),
        ((15, 0, 0, 14), "CANNOT_CHECK", "rate 1 more"),
        ((40, 0, 10, 0), "CANNOT_CHECK", "the same label"),
    ],
)
def test_kappa_and_its_interval_decide_the_verdict(counts, verdict, words):
    report = judge.audit(*table(*counts))
    assert report.verdict == verdict
    assert report.ok == bool(report) == (verdict == "PASS")
    assert words in " ".join(report.text().split())
    assert isinstance(report.kappa, CannotCheck) == (verdict == "CANNOT_CHECK")
    json.dumps(report.as_json(), allow_nan=False)


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"model": [], "human": []},
        {"model": [1, 0] * 20},
        {"human": [1, 0] * 20},
        {"model": ["pass", "fail"] * 20, "human": [None] * 40},
        {"model": ["a", "b", "c"] * 20, "human": ["x", "y", "z"] * 20},
        {"model": [], "human": [], "scores": [], "texts": []},
    ],
)
def test_no_usable_data_is_neither_an_error_nor_a_pass(given):
    assert judge.audit(**given).verdict == "CANNOT_CHECK"


@pytest.mark.parametrize(
    "spell",
    [
        lambda flags: flags.tolist(),
        lambda flags: flags.astype(int),
        lambda flags: [" Pass" if flag else "FAIL " for flag in flags],
        lambda flags: np.array(["yes" if flag else "no" for flag in flags]),
        lambda flags: ("1.0" if flag else "0" for flag in flags),
        lambda flags: tuple("PASS" if flag else False for flag in flags),
    ],
)
def test_labels_mean_the_same_however_they_are_spelt(spell):
    model, human = labelled()
    expected = judge.check(model, human).kappa
    assert expected.value == pytest.approx(cohen_kappa_score(model, human))
    assert judge.audit(model=spell(model), human=human).kappa == expected
    assert judge.audit(model=model, human=spell(human)).kappa == expected


def test_gaps_are_counted_and_are_never_a_class():
    model, human = (side.tolist() for side in labelled())
    found = judge.check([None, "n/a", float("nan"), "", *model[4:]], human)
    assert (found.n, found.details["unscored"]) == (196, 4)
    assert found.value == pytest.approx(cohen_kappa_score(model[4:], human[4:]))


def test_bad_input_names_its_cause():
    with pytest.raises(InputError, match="human has 3 entries, but there are 2"):
        judge.check([1, 0], [1, 0, 1])
    with pytest.raises(InputError, match='"fuor", which does not fit'):
        judge.check([1, 2, 3, 5, 4], [1, 2, 3, 5, "fuor"])
    with pytest.raises(InputError, match="min_kappa is 40"):
        judge.check([1], [1], thresholds={"min_kappa": 40})
    with pytest.raises(InputError, match='No threshold is called "kapa"'):
        judge.check([1], [1], thresholds={"kapa": 0.5})


def test_thresholds_are_settings():
    model, human = labelled(20, accuracy=1)
    assert judge.check(model, human, thresholds={"min_labels": 20}).ok
    assert judge.check(*labelled(), thresholds=judge.Thresholds(min_kappa=0.95)).verdict == "FAIL"


def test_an_ordered_scale_gets_quadratic_weights_against_the_median():
    rng = np.random.default_rng(1)
    truth = rng.integers(1, 6, 120)
    model, *people = np.clip(truth + rng.integers(-1, 2, (4, 120)), 1, 5)
    expected = cohen_kappa_score(model, np.median(people, axis=0), weights="quadratic")
    assert judge.check(model, people).value == pytest.approx(expected)
    assert judge.check(model, np.transpose(people)).value == pytest.approx(expected)
    words = np.array(["", "awful", "poor", "fair", "fine", "great"])
    named = judge.check(words[model], words[np.array(people)], scale=words[1:])
    assert named.value == pytest.approx(expected)


def test_kappa_says_when_the_judge_uses_another_scale_but_strays_are_kept():
    human = np.tile([1, 2, 3, 4, 5], 20)
    assert "not people's scale" in judge.check(human * 20, human).kappa.reason
    assert "the judge gives fractions" in judge.check(human / 5, human > 2).kappa.reason
    stray = judge.check([0, *human[1:]], human)
    assert (stray.n, stray.details["strays"]) == (100, 1)


def test_dropping_ties_cannot_earn_a_pass():
    ann = [1, 0] * 100
    bob = ann[:60] + [1 - label for label in ann[60:]]
    found = judge.check(ann[:60] + [1] * 140, {"ann": ann, "bob": bob})
    assert (found.value, found.verdict, found.details["ties"]) == (0.3, "FAIL", 140)
    assert found.details["by_rater"]["bob"].value == pytest.approx(0.3)
    assert "ann 0.30" in found.explanation


def test_copies_within_a_group_do_not_narrow_the_interval():
    model, human = labelled(60)
    once = judge.check(model, human, groups=range(60)).kappa
    tasks = [f"task {number}" for number in range(60)] * 10
    copied = judge.check(np.tile(model, 10), np.tile(human, 10), groups=tasks).kappa
    assert copied.high - copied.low > 0.9 * (once.high - once.low)


class TestLength:
    rng = np.random.default_rng(2)
    lengths = rng.integers(10, 500, 100)
    texts = tuple("x" * length for length in lengths)
    scores = lengths + rng.normal(0, 60, 100)
    indifferent, fond = rng.random(100), lengths + rng.normal(0, 100, 100)

    def test_it_fails_when_people_show_no_such_preference(self):
        assert judge.length_bias(self.scores, self.texts, self.indifferent).verdict == "FAIL"

    def test_it_is_provisional_when_people_share_it_or_are_absent(self):
        assert judge.length_bias(self.scores, self.texts, self.fond).verdict == "PROVISIONAL"
        assert judge.length_bias(self.scores, self.lengths).verdict == "PROVISIONAL"

    def test_the_padding_probe_can_confirm_it(self):
        def probed(padded):
            return judge.length_bias(self.scores, self.texts, self.fond, padded=padded).verdict

        assert probed(self.scores + 30 + self.indifferent) == "FAIL"
        assert probed(self.scores) == "PROVISIONAL"

    def test_a_judge_blind_to_length_passes(self):
        assert judge.length_bias(self.indifferent, self.texts, self.fond).ok

    def test_equal_lengths_cannot_be_checked(self):
        assert "same length" in judge.length_bias(self.scores, ["x"] * 100).explanation


@pytest.mark.parametrize(("flips", "verdict"), [(10, "PASS"), (11, "FAIL")])
def test_position_fails_above_a_tenth_of_flips(flips, verdict):
    found = judge.position_bias(["A"] * 100, ["b"] * flips + ["a"] * (100 - flips))
    assert (found.verdict, found.value) == (verdict, pytest.approx(flips / 100))


def test_picks_may_name_the_place_on_the_page():
    assert judge.position_bias(["first"] * 20, ["first"] * 20).value == 1
    steady = judge.position_bias(["A", "B", "tie"] * 9, ["B", "A", "tie"] * 9, names="position")
    assert steady.value == 0
    garbled = judge.position_bias(["first", "second"] * 10, ["second", "first"] * 9 + ["error"] * 2)
    assert (garbled.value, garbled.details["one_order_only"]) == (0, 2)


def test_a_judge_that_flips_fails_without_any_human_label():
    assert judge.audit(model=["A"] * 20, swapped=["B"] * 20).verdict == "FAIL"


def test_the_rubric_fails_when_kappa_spans_too_much():
    good, human = labelled(accuracy=0.95)
    assert judge.rubric_sensitivity([good, labelled(accuracy=0.9)[0]], human).ok
    report = judge.audit(good, human, wordings={"terse": labelled(accuracy=0.6)[0]})
    assert report["rubric"].verdict == report.verdict == "FAIL"
    assert judge.rubric_sensitivity({"only": good}, human).verdict == "CANNOT_CHECK"


def test_self_preference_is_net_of_people():
    rng = np.random.default_rng(3)
    own = np.arange(300) < 100
    human = rng.integers(1, 4, 300) + 2 * own
    fair = human + 0.5 + rng.normal(0, 0.5, 300)
    assert judge.self_preference(fair, human, own).ok
    found = judge.self_preference(fair + own, human, "GPT", systems=np.where(own, "gpt", "other"))
    gap = fair + own - human
    assert found.verdict == "FAIL"
    assert found.value == pytest.approx(gap[own].mean() - gap[~own].mean())
    error = np.hypot(gap[own].std() / 10, gap[~own].std() / 200**0.5)
    assert found.estimate.high - found.estimate.low == pytest.approx(3.92 * error, rel=0.15)


def test_a_judge_that_scores_all_alike_is_not_accused_of_favouring_its_weak_outputs():
    own = np.arange(200) < 100
    human = np.random.default_rng(4).integers(1, 4, 200) + 2 * ~own
    found = judge.self_preference([4] * 200, human, own)
    assert found.ok and found.value > 1


def test_repeatability_is_the_share_of_repeats_in_one_band():
    runs = [[4, 81] * 20, [4, 95] * 20, [5, 90] * 20]
    assert judge.repeatability(runs).value == pytest.approx(1 / 6)
    assert judge.repeatability(runs, bands=(50, 80)).value == 1
    assert judge.repeatability(runs[:1]).verdict == "CANNOT_CHECK"


def test_checks_that_could_not_run_are_listed_and_lower_nothing():
    report = judge.audit(*labelled())
    assert report.ok
    assert {f.name for f in report.not_checked} == {
        "length",
        "position",
        "rubric",
        "self_preference",
    }
    assert "Position bias: It needs" in report.text()


def test_an_odd_label_is_named_and_does_not_switch_off_the_length_check():
    data = judge.demo_data()
    report = judge.audit(
        ["unsure", *data["model"][1:]], data["human"], data["scores"], data["texts"]
    )
    assert 'Only the judge uses "unsure"' in report.agreement.explanation
    assert report["length"].verdict == "FAIL"
    topics = ["billing", "bug", "other", "bug"] * 50
    assert judge.audit(topics, topics, texts=data["texts"])["length"].verdict == "CANNOT_CHECK"


def test_the_docs_show_what_the_demo_prints():
    report = judge.demo()
    assert (report.verdict, report["length"].verdict) == ("FAIL", "FAIL")
    assert report.text() in (ROOT / "docs" / "audit.md").read_text(encoding="utf-8")


def test_the_library_needs_no_django():
    code = "import sys; from assay import stats, judge, controls, obligations, taxonomy;"
    subprocess.run([sys.executable, "-c", code + "assert 'django' not in sys.modules"], check=True)
