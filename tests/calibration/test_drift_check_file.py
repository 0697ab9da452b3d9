import csv
from pathlib import Path

import numpy as np
import pytest

from assay.drift import check_file, read_drift_file
from assay.errors import InputError
from tests.environment import shared_data
from tests.processes import Site


def write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return path


def real(name):
    with shared_data(name).open() as file:
        return list(csv.DictReader(file))


def scores(**levels):
    random = np.random.default_rng(2)
    return [
        (run, metric, round(score, 3))
        for metric, own in levels.items()
        for run, level in enumerate(own, 1)
        for score in random.normal(level, 1, 40)
    ]


@pytest.mark.slow
def test_a_name_that_the_terminal_cannot_show_is_escaped_and_the_verdict_stands(tmp_path):
    path = write(tmp_path / "d.csv", "run,metric,value", scores(qualité=[0] * 12))
    ran = Site(tmp_path, PYTHONIOENCODING="ascii").run("drift-check", "--data", path)
    assert ran.returncode == 0
    assert r"qualit\xe9: no drift" in ran.stdout


def test_gpt_4s_fall_alerts_and_gpt_35s_rise_is_a_notice(assay, tmp_path):
    rows = [
        (
            "june" if row["model"].endswith("0613") else "march",
            row["model"][:-5],
            row["item"],
            row["value"],
        )
        for row in real("llmdrift/scores.csv")
        if row["task"] == "prime"
    ]
    ran = assay(
        "drift-check", "--data", write(tmp_path / "d.csv", "run,metric,item,value", rows), "--json"
    )
    (alert,), (notice,) = ran.json["alerts"], ran.json["notices"]
    assert (ran.status, alert["metric"], alert["run"]) == (1, "gpt-4", "june")
    assert alert["change"]["value"] == pytest.approx(0.511 - 0.840)
    assert alert["exact_test"]["name"] == "exact paired test"
    assert notice["metric"] == "gpt-3.5-turbo"
    assert "unmeasured" in ran.json["notes"][0]


@pytest.mark.parametrize("divisor", [1, 100])
@pytest.mark.parametrize("header", ["run,metric,value,n", "run,metric,value,other"])
def test_aiders_unchanged_model_raises_no_alert(tmp_path, divisor, header):
    rows = [
        (row["dirname"], metric, float(row[metric]) / divisor, row["test_cases"])
        for row in real("aider/series.csv")
        for metric in ("pass_rate_1", "pass_rate_2")
    ]
    report = check_file(write(tmp_path / "d.csv", header, rows))
    assert list(report.alerts()) == []
    assert not any(series.cannot_check for series in report.series.values())


def test_each_metric_is_its_own_series_and_every_incident_is_listed(assay, tmp_path):
    rows = scores(quiet=[0] * 50, twice=[0] * 22 + [-1.5] * 4 + [0] * 18 + [-1.5] * 6)
    path = write(tmp_path / "d.csv", "run,metric,value", rows)
    ran = assay("drift-check", "--data", path, "--json")
    found = [(a["metric"], a["run"], a["began"], a["open"]) for a in ran.json["alerts"]]
    assert found == [("twice", "23", "23", False), ("twice", "45", "45", True)]
    assert assay("drift-check", "--data", path).out.startswith("1 open alert.")


def test_an_incident_that_has_ended_no_longer_fails_the_command(assay, tmp_path):
    path = write(tmp_path / "d.csv", "run,metric,value", scores(m=[0] * 22 + [-2] + [0] * 17))
    ran = assay("drift-check", "--data", path, "--json")
    assert (ran.status, len(ran.json["alerts"])) == (0, 1)


def test_options_set_the_baseline_and_the_bad_direction(assay, tmp_path):
    path = write(tmp_path / "d.csv", "run,metric,value", scores(errors=[0] * 6 + [2] * 14))
    assert assay("drift-check", "--data", path, "--baseline", 6).status == 0
    for runs in ("6", "2,3,4,5,6"):
        ran = assay(
            "drift-check",
            "--data",
            path,
            "--baseline",
            runs,
            "--lower-is-better",
            "errors",
            "--json",
        )
        assert ran.json["alerts"][0]["run"] == "7"
    for wrong in (["--baseline", "0"], ["--baseline", "x"], ["--lower-is-better", "y"]):
        assert assay("drift-check", "--data", path, *wrong).status == 2


def test_a_last_run_with_no_scores_is_an_alert_of_its_own_kind(tmp_path):
    rows = [*scores(m=[3] * 12), (13, "m", ""), (13, "m", "n/a")]
    report = check_file(write(tmp_path / "d.csv", "run,metric,value", rows))
    assert [(a["kind"], a["run"]) for a in report.alerts()] == [("failed", "13")]
    assert not report.ok


@pytest.mark.parametrize(
    ("written", "order"),
    [
        ("10 9 2", "2 9 10"),
        ("2026-02-01 2025-12-31 2026-01-15", "2025-12-31 2026-01-15 2026-02-01"),
        ("13/01/2026 02/01/2026", "02/01/2026 13/01/2026"),
        ("march june april", "march june april"),
        ("1.1 1.9 1.10", "1.1 1.9 1.10"),
    ],
)
def test_numbers_and_dates_are_sorted_and_labels_keep_their_order(written, order):
    file = read_drift_file(
        "\n".join(["run,value", *(f"{r},1" for r in written.split())]).encode(), "d.csv"
    )
    assert [run.label for run in file.series["value"]] == order.split()


@pytest.mark.parametrize(
    ("text", "mean", "n"),
    [
        ("Run;Value;N\na;74,4;133", 74.4, 133),
        ("run,value,n\na,74.4%,133", 74.4, 133),
        ('run,value,n\na,74.4,"1,333"', 74.4, 1333),
        ("run,metric,value\nMay,value,1\nmay,value,2\nMay,VALUE ,6", 3, 3),
        ("run,value\na,pass\na,FAIL", 0.5, 2),
        ("run,value,n\na,1,10\na,2,30", 1.75, 40),
        ("run,value,n\na,1,3\na,2,3\na,6,3", 3, 3),
    ],
)
def test_a_run_may_be_written_in_several_ways(text, mean, n):
    (run,) = read_drift_file(text.encode(), "d.csv").series["value"]
    assert (run.mean, run.n) == (mean, n)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,value\n1,2", '"run"'),
        ("run,value\n1,2\n2,good\n3,4", "row 3"),
        ("run,value\n1,2\n,3", "row 3.*empty"),
        ("run,value,n\n1,2,2.5", "row 2.*whole number"),
    ],
)
def test_a_bad_file_says_where(text, message):
    with pytest.raises(InputError, match=message):
        read_drift_file(text.encode(), "d.csv")


def test_months_written_newest_first_are_sorted(assay):
    ran = assay("drift-check", "--data", Path(__file__).parent / "month-runs.csv", "--json")
    assert [(a["began"], a["open"]) for a in ran.json["alerts"]] == [("2026-01", True)]
    assert (ran.status, ran.json["order"].endswith("and the last 2026-04.")) == (1, True)


def test_a_metric_that_cannot_be_checked_fails_the_command(assay, tmp_path):
    rows = [*scores(m=[0] * 12), (12, "new", 1)]
    ran = assay("drift-check", "--data", write(tmp_path / "d.csv", "run,metric,value", rows))
    assert (ran.status, ran.out.startswith("Cannot check: new.")) == (1, True)
