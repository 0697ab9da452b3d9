"""Reading the cases out of a test runner's report: JUnit XML, TAP or unittest's summary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from packs.checking.results import clip

MAX_REPORT_BYTES = 32 * 2**20
TAP_CASE = re.compile(r"\s*(not )?ok \d+(?: -)? ?(.*?)(?: # (skip|todo)\b.*)?", re.IGNORECASE)
UNITTEST_ENDING = re.compile(r"(?m)^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED)(.*)")
UNITTEST_FAILURE = re.compile(r"(?m)^={70}\n(?:FAIL|ERROR): (.*)")
UNITTEST_RUN = "the unittest run"
SOURCE_FILE = re.compile(r"^\S+\.[cm]?[jt]sx?$")

Status = Literal["passed", "failed", "error", "skipped"]
MARKS: dict[str, Status] = {"failure": "failed", "error": "error", "skipped": "skipped"}


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    status: Status
    message: str = ""
    #: A runner reports a test file that it could not load as one case, in place of those in it.
    is_whole_file: bool = False


def read_junit(report: bytes) -> list[Case]:
    """The report's cases. A report that is cut short or not XML has none."""
    if len(report) > MAX_REPORT_BYTES or b"<!ENTITY" in report:
        return []
    try:
        return list(_cases(ElementTree.fromstring(report), ()))
    except (ElementTree.ParseError, RecursionError, ValueError, LookupError):
        return []


def _cases(suite: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[Case]:
    if suite.tag == "testsuite" and suite.get("name"):
        suites = (*suites, suite.attrib["name"])
    for element in suite:
        if element.tag == "testcase":
            yield _case(element, suites)
        else:
            yield from _cases(element, suites)


def _case(element: ElementTree.Element, suites: tuple[str, ...]) -> Case:
    group, name = element.get("classname", "").strip(), element.get("name", "").strip()
    if group == "test":  # Node's runner calls every class "test", and nests suites instead.
        group = "::".join(suites)
    label = clip(f"{group}::{name}" if group and group != name else name)
    for tag, status in MARKS.items():
        if (mark := element.find(tag)) is not None:
            is_file = mark.get("message") == "collection failure" or SOURCE_FILE.search(name)
            return Case(label, status, _message(mark), bool(is_file))
    return Case(label, "passed")


def _message(mark: ElementTree.Element) -> str:
    message, body = mark.get("message", ""), mark.text or ""
    if message == "collection failure":  # pytest's cause is on the lines that it marks with E.
        message = " ".join(re.findall(r"(?m)^E +(.*)", body)[-1:]) or message
    lines = (message or body).strip().splitlines()
    said = (line.strip() for line in lines[:6] if not re.match(r"\s+at |\s*\+ +where ", line))
    return clip(" ".join(filter(None, said))[:300])


def read_tap(output: str) -> list[Case]:
    """The cases in TAP output. Without its closing plan (1..N) it is not TAP, or was cut short."""
    if not re.search(r"(?m)^1\.\.\d+", output):
        return []
    cases, group = [], ""
    # In Node's own TAP, comments are whatever the tests print, which the attempt may change.
    has_groups = "# Subtest" not in output
    for line in output.splitlines():
        if found := TAP_CASE.fullmatch(line[:1000]):
            cases.append(_tap_case(found, group))
        elif has_groups and line.startswith("# "):
            group = line[2:].strip()  # tape names a test here, and its assertions hardly at all.
    return cases


def _tap_case(found: re.Match[str], group: str) -> Case:
    status: Status = "skipped" if found[3] else "failed" if found[1] else "passed"
    if SOURCE_FILE.search(found[2]):
        return Case(clip(found[2]), status, is_whole_file=status == "failed")
    return Case(clip(f"{group}::{found[2]}" if group else found[2]), status)


def read_unittest(output: str) -> list[Case]:
    """unittest names only the tests that fail, so its whole run is one case."""
    endings = UNITTEST_ENDING.findall(output)
    if not endings:
        return []
    if any(word == "FAILED" for _, word, _ in endings):
        names = [name.partition(" (")[0] for name in UNITTEST_FAILURE.findall(output)]
        return [Case(UNITTEST_RUN, "failed", clip(f"These fail: {', '.join(names)}"[:300]))]
    if all(ran == "0" or re.search(rf"skipped={ran}\b", counts) for ran, _, counts in endings):
        return [Case(UNITTEST_RUN, "failed", "No tests ran.")]
    return [Case(UNITTEST_RUN, "passed")]
