import re

import pytest

from assay import stats
from calibration.audits import lapses
from calibration.models import Monitor
from rating.models import GateVersion, Rater, Study
from rounds.decision import choose
from tests.calibration.audits.conftest import noisy
from tests.documentation import rated_study
from tests.rating.studies import make_study, rate

MARKUP = '<x-markup a="{{ 7 }}">'


def statuses(report):
    return {target["of"]: target["status"] for target in report.data["targets"]}


def texts(report, kind):
    return " ".join(each["text"] for each in report.data["findings"] if each["kind"] == kind)


def test_an_empty_site_says_what_to_do(write):
    assert "nothing to report yet. Decide a round" in write().words


def test_it_gives_the_calibrations_numbers_and_shows_misses_first(write, assay, study):
    rate(study, "fair", noisy(0.73, 9), kind="judge")
    report = write()
    assert statuses(report) == {"kind": "missed", "fair": "undecided", "sharp": "met"}
    assert list(statuses(report)) == ["kind", "fair", "sharp"]
    assert report.data["sentence"].startswith("Of 3 targets: 1 met, 1 undecided, 1 missed.")
    assert "kind cannot be believed" in texts(report, "negative")
    calibration = assay("calibrate", "answers", "--json").json
    for row in calibration["judges"]:
        assert "{value:.2f} [{low:.2f}, {high:.2f}] n = {n}".format(**row["kappa"]) in report.words
    assert calibration["stamps"] == report.data["studies"][0]["stamps"]
    assert calibration["stamps"]["data_hash"] in report.words


def test_a_lapsed_audit_meets_no_target(write, study):
    lapses.lapse(Rater.objects.get(name="sharp"), "It drifted.")
    report = write()
    assert statuses(report) == {"kind": "missed", "sharp": "undecided"}
    assert "has lapsed. It drifted." in texts(report, "unchecked")


def test_too_few_labels_meet_no_target_and_a_study_of_items_alone_is_not_checked(write):
    few = make_study("few", items=20, criteria={"correct": "binary"})
    for name, kind in (("ann", "human"), ("echo", "judge")):
        rate(few, name, [0, 1] * 10, kind=kind)
    make_study("unrated")
    Study.objects.create(name="bare")
    report = write()
    assert statuses(report) == {"echo": "undecided"}
    assert {each["verdict"] for each in report.data["studies"]} == {"CANNOT_CHECK"}


@pytest.mark.slow
def test_a_gate_is_reported_with_its_ablations_but_never_tested_by_the_report(write, assay):
    name = rated_study()
    assay("calibrate", name, "--development-only")
    assert "has not been tested" in texts(write(), "unchecked")
    assert GateVersion.objects.get().test is None

    tested = assay("calibrate", name, "--json").json["gate"]["test"]
    report = write()
    assert report.data["studies"][0]["gate"]["test"] == tested
    assert all(row["title"] in report.words for row in tested["ablations"] + tested["targets"])
    assert "not shown to beat the judge alone" in texts(report, "null")
    assert "data has changed since" not in report.words
    rated_study(flip=["f0"])
    assert "data has changed since" in write().words


@pytest.mark.slow
def test_a_round_enters_only_once_it_is_decided(write, play):
    play("bumblebee", "chatterbox", n=2)
    before = write()
    undecided = play("aardvark", "bumblebee")
    assert write().json == before.json
    choose(undecided, "none")
    report = write()
    rates = {row["model"]: row["pass_rate"] for row in report.data["scoreboards"][0]["models"]}
    assert rates["openai:aardvark"] == stats.pass_rate(1, 1).as_json()
    assert rates["openai:bumblebee"]["n"] == 3
    assert "could be noise" in texts(report, "null")
    assert "Twice 3" not in report.json + report.html  # A case of the hidden check.


def test_drift_is_charted_and_a_failed_run_is_not_a_negative_result(write, sender):
    sender.send(metrics=["quality"], failure="The judge was down.", stamps={"items": "v1"})
    assert "The judge was down." in texts(failed := write(), "unchecked")
    assert not texts(failed, "negative")
    sender.send(3, subject=-1, stamps={"items": "v2"})
    report = write()
    assert "The subject model moved" in texts(report, "negative")
    assert "the items changed from v1 to v2" in report.words
    fresh, golden = report.page.select(".plot")
    assert (len(fresh.select("circle")), len(fresh.select(".change"))) == (11, 1)
    assert fresh.select(".worse")
    assert not golden.select(".worse")


def test_an_unpublishable_study_and_its_packs_monitors_stay_out(write, study, version):
    secret = make_study("secret-code", publishable=False, pack=version.pack)
    rate(secret, "secret-judge", [1, 2, 3], kind="judge")
    Monitor.objects.create(name="secret-watch", kind="documentation", pack=version.pack)
    for report in (write(), write("secret-code", "secret-watch")):
        assert "secret" not in report.html + report.json
        assert "Left out of this report: 1 study and 1 monitor" in report.words


@pytest.mark.slow
def test_simulated_data_says_so_and_joins_no_real_total(write, study):
    pretend = make_study("pretend", items=200, criteria={"correct": "binary"}, simulated=True)
    rate(pretend, "ann", noisy(1, 1))
    rate(pretend, "echo", noisy(1, 1), kind="judge")
    mixed, real = write(), write("--no-simulated")
    assert (mixed.data["tally"], mixed.data["answers"]) == (
        real.data["tally"],
        real.data["answers"],
    )
    for row in mixed.page.select("#targets tbody tr, h3"):
        assert bool(row.select(".simulated")) == ("pretend" in row.text)
    assert "pretend" not in real.json
    assert "All of this data is simulated" in write("pretend").words


def test_left_out_raters_are_named_in_the_opening(write, study):
    Rater.objects.filter(name="cy").update(left_out=True)
    study.touch()
    assert "left out 1 rater, whose ratings are in no audit: cy." in write().page.header.text


def test_text_stays_text_and_the_file_needs_nothing_else(write, sender):
    study = make_study(MARKUP, items=40, criteria={MARKUP: "binary"}, systems=[MARKUP])
    rate(study, f"{MARKUP}1", [0, 1] * 15)
    rate(study, MARKUP, [1, 0] * 20, kind="judge")
    sender.send(run=MARKUP, metrics=[MARKUP], stamps={MARKUP: MARKUP}, failure=MARKUP)
    report = write("--title", MARKUP)
    assert report.words.count(MARKUP) > 10
    assert not report.page.select("x-markup, script, img, iframe, [src]")
    addresses = [tag["href"] for tag in report.page.select("[href]")]
    addresses += re.findall(r'url\("?(.*?)"?\)', report.page.style.text)
    assert all(address.startswith(("#", "data:")) for address in addresses)


def test_names_choose_what_is_covered_and_a_wrong_one_is_refused(write, assay, study, sender):
    assert [len(write("replies").data[part]) for part in ("studies", "monitors")] == [0, 1]
    ran = assay("report", "answer")
    assert ran.status == 2
    assert "There are: answers, replies" in ran.err


def test_the_files_go_where_they_are_told(assay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for out in ([], ["-o", "folder"], ["--out", "a.b.json"]):
        assay("report", *out)
    stems = ("assay-report", "folder/assay-report", "a.b")
    assert all((tmp_path / f"{s}.{end}").is_file() for s in stems for end in ("html", "json"))
    assert assay("report", "-o", "a.b.json/inside.html").status == 2
