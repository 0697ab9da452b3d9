import pytest

from assay_site.models import LogEntry
from packs.models import Validation
from packs.store import resolve
from tests.calibration.audits.conftest import TRUTH, noisy
from tests.rating.studies import rate


@pytest.fixture
def labels(tmp_path):
    words = ("FAIL", "Pass")
    rows = [
        f"{words[verdict]};{truth};task {number // 4};{'word ' * (1 + number % 7)};0,{number % 9}"
        for number, (verdict, truth) in enumerate(zip(noisy(0.9, 1), TRUTH, strict=True))
    ]
    path = tmp_path / "labels.csv"
    path.write_text("\n".join(["My labels", "Verdict;Label;Task;Answer;Score", *rows, "-;1;x;y;"]))
    return ("--data", path, "--model", "verdict", "--human", "label")


def test_a_file_is_audited_as_people_save_it(assay, labels):
    ran = assay(
        "judge", *labels, "--text", "answer", "--score", "score", "--group", "task", "--json"
    )
    assert (ran.status, ran.json["verdict"], ran.json["kappa"]["n"]) == (0, "PASS", 200)
    assert ran.json["not_checked"] == ["position", "rubric", "self_preference"]


def test_thresholds_come_from_flags_before_the_environment(assay, labels, monkeypatch):
    monkeypatch.setenv("ASSAY_AUDIT_MIN_KAPPA", "0.95")
    assert assay("judge", *labels).status == 1
    assert assay("judge", *labels, "--min-kappa", "0.5").status == 0
    few = assay("judge", *labels, "--min-labels", "500", "--json")
    assert (few.status, list(few.json["kappa"])) == (1, ["cannot_check"])


def test_bad_input_exits_2_with_its_cause(assay, labels, study):
    for arguments, cause in (
        (("judge", *labels, "--text", "body"), "body"),
        (("judge", *labels, "--min-kappa", "7"), "min_kappa"),
        (("judge", *labels[:4], "--human", "Verdict"), "same column"),
        (("calibrate", "nope"), "There are: answers"),
        (("calibrate", study, "--without", "gamma"), "alpha, beta"),
        (("calibrate", study, "--judge", "gpt"), "kind, sharp"),
        (("calibrate", study, "--rubric", "3"), "versions 1 to 1"),
        (("obligations", study, "--waive", "holdout"), "without a reason"),
        (("controls", "--broken", "0.2"), "--real"),
        (("taxonomy", "document"), "Name one"),
    ):
        ran = assay(*arguments)
        assert ran.status == 2 and cause in ran.err, arguments


def test_the_demo_fails_and_says_that_it_is_simulated(assay):
    ran = assay("judge", "--demo")
    assert ran.status == 1 and ran.out.startswith("Simulated data")


def test_each_command_is_useful_with_no_arguments(assay):
    assert "broken on purpose" in assay("controls").out
    assert len(assay("obligations", "--json").json["obligations"]) == 9
    assert "41 shapes in 9 families" in assay("taxonomy").out
    nothing = assay("judge")
    assert nothing.status == 1 and "--data" in nothing.out


def test_controls_take_scores(assay):
    assert assay("controls", "--real", "0.86", "--broken", "0.85").status == 1
    assert assay("controls", "--real", "0.86", "--broken", "0.2").status == 0
    assert assay("controls", "--score", "0.86", "--json").json["verdict"] == "PROVISIONAL"


def test_a_study_is_a_gate_for_the_judges_asked_about(assay, study):
    for command in ("judge", "controls"):
        assert assay(command, study).status == 1
        assert assay(command, study, "--judge", "Sharp").status == 0
    shown = assay("calibrate", study, "--without", "BETA")
    assert shown.status == 0 and "Without the systems: beta" in shown.out and "  100\n" in shown.out


def test_the_ledger_fills_itself_and_waivers_are_logged(assay, study):
    def states(*flags, judge="sharp"):
        (ledger,) = assay("obligations", study, "--json", "--judge", judge, *flags).json["judges"]
        return ledger["verdict"], [
            o["name"] for o in ledger["obligations"] if o["state"] != "discharged"
        ]

    assert states() == ("PROVISIONAL", ["holdout", "provenance", "replication"])
    states("--discharge", "provenance", "--evidence", "gpt-x with prompt v3")
    assert states("--waive", "holdout", "--reason", "A pilot.") == (
        "PASS",
        ["holdout", "replication"],
    )
    assert LogEntry.objects.latest("pk").detail == "A pilot."
    assert states("--waive", "grader agreement", "--reason", "Please.", judge="kind")[0] == "FAIL"


def test_entries_survive_export_and_import(assay, study, tmp_path):
    assay("obligations", study, "--judge", "sharp", "--fail", "holdout", "--reason", "It leaked.")
    assay("export", study, "-o", tmp_path / "study.csv")
    assert assay("import", "copy", tmp_path / "study.csv").status == 0
    first, second = (
        assay("obligations", name, "--json").json["judges"] for name in (study, "copy")
    )
    assert first == second and "It leaked." in str(second)


def test_a_packs_validation_counts_as_its_controls(assay, study):
    version = resolve("split-the-bill")
    assert assay("controls", version.name, "--json").json["verdict"] == "PROVISIONAL"
    Validation.objects.create(
        version=version, state="done", fixture_fails=True, reference_passes=True
    )
    assert assay("controls", version.name).status == 0
    study.pack = version.pack
    study.save()
    rate(study, "Hidden check", TRUTH.tolist(), kind="check")
    Validation.objects.create(version=version, state="done", fixture_fails=False)
    ran = assay("obligations", study, "--judge", "hidden check")
    assert ran.status == 1 and "passes the untouched fixture" in " ".join(ran.out.split())


def test_coverage_names_what_covers_a_shape(assay, study):
    study.shape = "judge.model"
    study.save()
    shapes = assay("taxonomy", "judge", "--coverage", "--json").json["shapes"]
    assert {s["id"]: s["covered_by"] for s in shapes}["judge.model"] == ["study answers"]
