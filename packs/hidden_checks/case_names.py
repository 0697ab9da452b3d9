"""Cases whose names hold a time, a UUID or an address, and so differ from one run to the next."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from packs.hidden_checks.reports import ReportedTest

CHANGING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|((Mon|Tue|Wed|Thu|Fri|Sat|Sun),?[ _]+)?(\d\d?[ _])?"
    r"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)([ _]+\d\d?)?(?=[ _]\d)"
    r"|\d{4}[-/]\d\d[-/]\d\d|\d\d?:\d\d(:\d\d)?(\.\d+)?"
    r"|0x[0-9a-f]{6,}|(?<![0-9a-z])(?=[a-f]*\d)[0-9a-f]{8,}(?![0-9a-z.])"
    r"|\d+\.\d{3,}|\d{5,}(\.\d+)?|(tmp|assay-)\w{8}\b",
    re.IGNORECASE,
)
REPEAT = re.compile(r" \(\d+\)$")


def steady(name: str) -> str:
    """The name with `*` for each part that may change."""
    return CHANGING.sub("*", REPEAT.sub("", name))


def under_expected_names(
    cases: Mapping[str, ReportedTest], expected: Sequence[str]
) -> dict[str, ReportedTest]:
    """`cases`, where one that differs from a missing expected case only in such parts is that."""
    missing = defaultdict(list)
    for name in reversed(expected):
        if name not in cases and "*" in (shape := steady(name)):
            missing[shape].append(name)
    known = set(expected)

    def named(name: str) -> str:
        waiting = missing.get(steady(name)) if missing and name not in known else None
        return waiting.pop() if waiting else name

    return {named(name): case for name, case in cases.items()}
