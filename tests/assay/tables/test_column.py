from datetime import UTC, datetime

import numpy as np
import pytest

from assay.tables import TableError, read_table


def column(*cells, separator="\t"):
    rows = "".join(f"{index}{separator}{cell}\n" for index, cell in enumerate(cells))
    return read_table(f"i{separator}x\n{rows}".encode(), "f.csv", expect="ix").column("x")


@pytest.mark.parametrize("blank", ["", " ", "-", "n/a", "N/A", "null", "NaN", "None", "#DIV/0!"])
def test_a_placeholder_is_neither_a_number_nor_a_class(blank):
    assert column("4", blank).values() == [4, None]
    assert column("Pass", blank).labels() == ["pass", None]


def test_none_is_a_class_among_other_classes():
    assert column("None", "minor", "severe").labels() == ["none", "minor", "severe"]


def test_spellings_of_one_class_are_one_class():
    assert column("Pass", " PASS", "pass.", "ｐａｓｓ", "**Pass**").labels() == ["pass"] * 5
    assert column("1", "1.0", "1,0", "1e0").labels() == ["1"] * 4


def test_identifiers_keep_what_tells_them_apart():
    cells = ["007", "7", "1.10", "1.1", "a", "A", "NA"]
    assert column(*cells).keys() == cells


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "2"], [1.234, 2]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2,000.5"], [1234, 2000.5]),
        (["1.234,5", "1\u00a0000"], [1234.5, 1000]),
        (["−1", "84%", "４", "4.5E+00", ".5"], [-1, 84, 4, 4.5, 0.5]),
    ],
)
def test_numbers_follow_the_convention_that_their_column_shows(cells, numbers):
    assert column(*cells).numbers().tolist() == numbers


def test_a_comma_that_could_be_either_is_refused_unless_semicolons_settle_it():
    with pytest.raises(TableError, match=r'row 3, column "x": "1,234" could be 1234 or 1\.234'):
        column("2", "1,234").numbers()
    with pytest.raises(TableError, match=r'"1\.234" could be'):
        column("3,5", "1.234", separator=";").numbers()
    assert column("2", "1,234", separator=";").numbers().tolist() == [2, 1.234]


@pytest.mark.parametrize("typo", ["four", "inf", "1e999", "1_0", "3 or 4"])
def test_a_word_among_numbers_is_refused(typo):
    with pytest.raises(TableError, match=f'row 4, column "x": "{typo}" is not a number'):
        column("1", "2", typo).values()


def test_truths_take_any_usual_pair_of_words():
    truths = column("Yes", "FAIL", "1.0", "false", "-").truths()
    np.testing.assert_array_equal(truths, [1, 0, 1, 0, np.nan])
    assert column("yes", "maybe").truths() is None


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13T00:00:00Z"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["01.02.2024", "13.02.2024"],
        ["1 Feb 2024", "February 13, 2024"],
    ],
)
def test_dates_are_read_in_any_unambiguous_spelling(cells):
    assert column(*cells).dates() == [datetime(2024, 2, day, tzinfo=UTC) for day in (1, 13)]


def test_ambiguous_dates_are_refused_and_labels_are_not_dates():
    with pytest.raises(TableError, match="day or the month first"):
        column("01/02/2024", "03/02/2024").dates()
    for labels in (["1", "2"], ["1.2.10", "1.2.11"], ["march-1", "march-2"]):
        assert column(*labels).dates() is None
