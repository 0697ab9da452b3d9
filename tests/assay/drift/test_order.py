import numpy as np
import pytest

from assay.drift import check_file, read_drift_file
from assay.drift.order import GIVEN, order_runs
from assay.errors import InputError


@pytest.mark.parametrize(
    "labels",
    [
        "run-2|run-9|run-10",
        "Run 9|run 10|Run 11",
        "2025-11|2025-12|2026-04",
        "11/2025|12/2025|01/2026",
        "Nov 2025|December 2025|Apr 2026",
        "2025-W52|2026-W01|2026-W10",
        "Q3 2025|Q4 2025|Q1 2026",
        "v1.9|v1.9.1|v1.10|v2",
        "1.8|1.9|1.10",
        "0.25|0.5|1",
        "nightly 31/12/2025|nightly 02/01/2026|nightly 13/01/2026",
        "31-12-2025-retry|02-01-2026-cold|13-01-2026",
        "2024-07-24-17-11-07--july24|2024-08-14-00-46-09--again|2024-08-18-19-57-30--aug18",
        "eval_20251231|eval_20260102|eval_20260113",
        "build-9-fe12a0c|build-10-0b1c2d3|build-11-77aa0e1",
        "2024-06-20-15-16-41--diff|2024-06-21-00-07-01--do-over2|2024-07-04-14-32-08--a",
        "2026-03-01T23:00+05:00|2026-03-01T20:00Z|2026-03-02",
    ],
)
def test_names_that_hold_their_order_are_sorted_from_any_other(labels):
    labels, random = labels.split("|"), np.random.default_rng(1)
    for _ in range(6):
        order = order_runs([*map(str, random.permutation(labels))])
        assert (order.labels, order.basis != GIVEN) == (labels, True)


@pytest.mark.parametrize(
    "labels",
    [
        "9f3c2a1 0b77e4d 5a1c9e0",
        "march june april",
        "b2 a10 c1",
        "30-Dec 31-Dec 1-Jan",
        "12-30 12-31 01-01",
    ],
)
def test_other_names_keep_the_order_given(labels):
    assert order_runs(labels.split()) == (labels.split(), GIVEN)


def test_one_odd_name_stays_beside_its_neighbour():
    assert order_runs(["latest", "r3", "r2", "r1"]).labels == ["r1", "r2", "r3", "latest"]
    assert order_runs(["r2", "r3", "retry", "r1"]).labels == ["r1", "r2", "r3", "retry"]


@pytest.mark.parametrize(
    ("column", "dates"),
    [
        ("date", "2026-03-02 2026-01-31 2026-02-14"),
        ("Run Date", "02/03/2026 31/01/2026 14/02/2026"),
        ("timestamp", "1772409600 1769817600 1771027200"),
        ("date", "46083 46053 46067.5"),
        ("date", "2026-03 2026-01 2026-02"),
        ("created_at", "20260302 20260131 20260214"),
    ],
)
def test_a_date_column_orders_commits(column, dates):
    commits = ["9f3c2a1", "0b77e4d", "5a1c9e0"]
    rows = [f"{commit},{at},1" for commit, at in zip(commits, dates.split(), strict=True)]
    text = "\n".join([f"run,{column},value", *rows]).encode()
    assert read_drift_file(text).runs == ["0b77e4d", "5a1c9e0", "9f3c2a1"]
    assert f"order of the column {column}. The first is 0b77e4d" in check_file(text).text()
    assert read_drift_file(text, keep_order=True).runs == commits


def test_a_date_that_cannot_be_read_is_refused_if_the_order_rests_on_it():
    with pytest.raises(InputError, match=r"row 3.*no date"):
        read_drift_file(b"run,date,value\nb,2026-01-02,1\na,yesterday,1")
    assert read_drift_file(b"run,date,value\n2,2026-01-02,1\n1,yesterday,1").runs == ["1", "2"]


def test_dates_that_belong_to_items_do_not_order_runs():
    rows = "b,2025-02-01,1\nb,2025-09-01,1\na,2025-01-01,1\na,2025-08-01,1"
    assert read_drift_file(f"run,date,value\n{rows}".encode()).runs == ["b", "a"]


@pytest.mark.parametrize("header", ["run,note,value", "date,run,value"])
def test_dates_whose_two_readings_disagree_are_refused(header):
    with pytest.raises(InputError, match="day or the month first"):
        read_drift_file(f"{header}\n01/02/2026,a,1\n02/01/2026,b,1".encode())
