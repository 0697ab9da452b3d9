import pytest

from packs.loader import load_pack
from packs.pack import builtin_folder
from packs.validation import validate
from tests.packs.making import attempt


@pytest.mark.parametrize("name", ["chore-recurrence", "split-the-bill"])
def test_the_fixture_fails_and_the_reference_passes(sandbox, name):
    findings = validate(load_pack(builtin_folder(name)), sandbox)
    assert [finding.tone for finding in findings.findings] == ["good", "good"]


@pytest.mark.parametrize(
    ("name", "right", "wrong", "why"),
    [
        ("split-the-bill", "+= 1", "+= 0", "add up to £9.99, which is £0.01 less than the bill"),
        ("split-the-bill", "-(total * weights[person] % whole)", "person", "the wrong person"),
        ("split-the-bill", "total * weight // whole", "int(total * weight / whole)", "add up to"),
        ("split-the-bill", "    return shares", "    weights.sort()\n    return shares", "changes"),
        ("split-the-bill", " or min(weights) < 0", "", "instead of refusing"),
        ("chore-recurrence", "while day in", "if day in", "Fri 26 Dec 2025, which is a holiday"),
        ("chore-recurrence", "if not dates or day > dates[-1]", "if True", "twice on the same day"),
        ("chore-recurrence", "monthrange(year, month + 1)[1]", "31", "crashes (ValueError)"),
        ("chore-recurrence", "monthrange(year,", "monthrange(2025,", "leap year"),
    ],
)
def test_a_mistake_fails_and_is_named_in_plain_words(sandbox, name, right, wrong, why):
    pack = load_pack(builtin_folder(name))
    solution = pack.reference["solution.py"].text
    assert right in solution
    result = attempt(pack, solution.replace(right, wrong), sandbox)
    rows = [row for row in result.outcome.rows if row.wrong]
    assert not result.passed
    assert [row.label for row in rows] == [failure.case for failure in result.failures]
    assert all(row.why and row.note for row in rows)
    assert any(why in row.why for row in rows)
