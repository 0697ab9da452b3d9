"""Reading the cases out of a test runner's report: JUnit XML, or what the runner prints."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from packs.hidden_checks.results import clip

MAX_REPORT_BYTES = 32 * 2**20
TAP_CASE = re.compile(r"\s*(not )?ok \d+(?: -)? ?(.*?)(?: # (skip|todo)\b.*)?", re.IGNORECASE)
UNITTEST_ENDING = re.compile(r"(?m)^-{70}\nRan (\d+) tests? in [\d.]+s\n\n(OK|FAILED)(.*)")
UNITTEST_FAILURE = re.compile(r"(?m)^={70}\n(?:FAIL|ERROR): (.*)")
UNITTEST_RUN = "the unittest run"
GO_CASE = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d[\d.]*s\)$")
GO_PACKAGE = re.compile(r"(?:ok  |FAIL)\t(\S+)(?:\t| (\[\w+ failed\]))")
RUST_CASE = re.compile(r"test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)\b")
RUST_PROGRAM = re.compile(r" +(?:Running (?:unittests )?(\S+)|(Doc-tests) )")
#: What runners report in place of the tests that they could not build, load or set up.
NOT_A_TEST = re.compile(
    r"\[(build|setup) failed\]|\[no test files\]|::TestMain$|^unittest\.loader\."
    r"|^(setUp|tearDown)(Class|Module) \("
)
#: What XML forbids, and runners write all the same: a colour code in a message, say.
NOT_XML = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]|5[5-7]\d{3}|6553[45]);"
    r"|&#x0*(?:[0-8bcef]|1[\da-f]|d[89a-f][\da-f]{2}|fff[ef]);",
    re.IGNORECASE,
)
COLOUR = re.compile(r"(?:\x1b|&#27;|&#x0*1[bB];)\[[\d;]*m")
SOURCE_FILE = re.compile(r"^\S+\.[cm]?[jt]sx?$")

Status = Literal["passed", "failed", "error", "skipped"]
MARKS: dict[str, Status] = {"failure": "failed", "error": "error", "skipped": "skipped"}
WORDS: dict[str, Status] = {
    **dict.fromkeys(("PASS", "ok"), "passed"),
    **dict.fromkeys(("FAIL", "FAILED"), "failed"),
    **dict.fromkeys(("SKIP", "ignored"), "skipped"),
}


@dataclass(frozen=True, slots=True)
class ReportedTest:
    name: str
    status: Status
    message: str = ""
    #: A runner reports a test file that it could not load as one case, in place of those in it.
    is_whole_file: bool = False


def read_junit(report: bytes) -> list[ReportedTest]:
    """The report's cases. A report that is cut short or not XML has none."""
    if len(report) > MAX_REPORT_BYTES:
        return []
    declared = re.match(rb"<\?xml[^>]*encoding=.(?i:iso-8859-1|windows-1252)", report)
    is_wide = report.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = report.decode("utf-16" if is_wide else "cp1252" if declared else "utf-8-sig", "replace")
    text = NOT_XML.sub("\ufffd", COLOUR.sub("", text))
    # Whatever comes before the first element is dropped, and with it any entity that it defines.
    if not (root := re.search(r"<[A-Za-z]", text)) or "<!ENTITY" in text[: root.start()]:
        return []
    try:
        return list(_cases(ElementTree.fromstring(text[root.start() :]), ()))
    except (ElementTree.ParseError, RecursionError, ValueError, LookupError):
        return []


def _cases(suite: ElementTree.Element, suites: tuple[str, ...]) -> Iterator[ReportedTest]:
    if suite.tag == "testsuite" and suite.get("name"):
        suites = (*suites, suite.attrib["name"])
    for element in suite:
        if element.tag == "testcase":
            yield _case(element, suites)
        else:
            yield from _cases(element, suites)


def _case(element: ElementTree.Element, suites: tuple[str, ...]) -> ReportedTest:
    group, name = element.get("classname", "").strip(), element.get("name", "").strip()
    if group == "test":  # Node's runner calls every class "test", and nests suites instead.
        group = "::".join(suites)
    label = clip(f"{group}::{name}" if group and group != name else name)
    for tag, status in MARKS.items():
        if (mark := element.find(tag)) is not None:
            is_file = mark.get("message") == "collection failure" or SOURCE_FILE.search(name)
            return ReportedTest(
                label, status, _message(mark), bool(is_file or NOT_A_TEST.search(label))
            )
    return ReportedTest(label, "passed")


def _message(mark: ElementTree.Element) -> str:
    message, body = mark.get("message", ""), mark.text or ""
    if message == "collection failure":  # pytest's cause is on the lines that it marks with E.
        message = " ".join(re.findall(r"(?m)^E +(.*)", body)[-1:]) or message
    lines = (message or body).strip().splitlines()
    said = (line.strip() for line in lines[:6] if not re.match(r"\s+at |\s*\+ +where ", line))
    return clip(" ".join(filter(None, said))[:300])


def read_output(output: str, from_unittest: list[ReportedTest]) -> list[ReportedTest]:
    """The cases in what a command printed. `from_unittest` are those that the probe saw."""
    start, end = output.rfind("<testsuite "), output.rfind("</testsuite>")
    # Mocha before 2.2 prints its XML, wherever it is asked to put it.
    printed = read_junit(f"{output[start:end]}</testsuite>".encode()) if 0 <= start < end else []
    found = read_go(output) or read_cargo(output) or read_tap(output)
    return found or from_unittest or printed or read_unittest(output)


def read_go(output: str) -> list[ReportedTest]:
    """The cases of `go test -v` or `-json`. Those of a package count once it has ended."""
    cases: list[ReportedTest] = []
    waiting: dict[str, Status] = {}
    said: dict[str, list[str]] = {}
    running = cause = ""
    for line in _from_go_events(output).splitlines():
        if found := GO_CASE.search(line[-1000:]):
            waiting[found[2]] = WORDS[found[1]]
        elif found := GO_PACKAGE.match(line):
            if found[2]:
                cases.append(ReportedTest(clip(f"{found[1]}::{found[2]}"), "error", cause, True))
            for name, status in waiting.items():
                message = " ".join(said.get(name, [])[:6])[:300] * (status != "passed")
                cases.append(ReportedTest(clip(f"{found[1]}::{name}"), status, clip(message)))
            waiting, said, running = {}, {}, ""
        elif line.startswith("=== "):
            running = line.split()[-1]
        elif running and line.startswith(("    ", "panic: ")):
            said.setdefault(running, []).append(line.strip())
        elif not cause and re.match(r"\S+\.go:\d+:\d+: ", line):
            cause = clip(line[:300])
    return cases


def _from_go_events(output: str) -> str:
    """`-json` wraps the same text, line by line, with the packages mixed."""
    packages: dict[str, list[str]] = {"": []}
    for line in output.splitlines():
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            event = json.loads(line) if line.startswith(('{"Time"', '{"ImportPath"')) else {}
            packages.setdefault(event.get("Package", ""), []).append(str(event["Output"]))
    return "".join(text for texts in packages.values() for text in texts) or output


def read_cargo(output: str) -> list[ReportedTest]:
    """The cases in what `cargo test` printed. Without a closing summary, there are none."""
    if not re.search(r"(?m)^test result: (ok|FAILED)\. \d+ passed", output):
        return []
    panics = r"(?m)^thread '(.+)' (?:\(\d+\) )?panicked at .*\n((?:(?!note: ).+\n){0,4})"
    said = {name: " ".join(text.split())[:300] for name, text in re.findall(panics, output)}
    cases, group = [], ""
    for line in output.splitlines():
        if found := RUST_PROGRAM.match(line):
            group = f"{found[1] or found[2]}::"
        elif found := RUST_CASE.match(line[:1000]):
            message = clip(said.get(found[1], "")) if found[2] == "FAILED" else ""
            cases.append(ReportedTest(clip(group + found[1]), WORDS[found[2]], message))
    return cases


def read_tap(output: str) -> list[ReportedTest]:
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


def _tap_case(found: re.Match[str], group: str) -> ReportedTest:
    status: Status = "skipped" if found[3] else "failed" if found[1] else "passed"
    if SOURCE_FILE.search(found[2]):
        return ReportedTest(clip(found[2]), status, is_whole_file=status == "failed")
    return ReportedTest(clip(f"{group}::{found[2]}" if group else found[2]), status)


def read_unittest(output: str) -> list[ReportedTest]:
    """Out of the probe's reach, as under `python -I`, unittest names only the tests that fail."""
    endings = UNITTEST_ENDING.findall(output)
    if not endings:
        return []
    if any(word == "FAILED" for _, word, _ in endings):
        names = [name.partition(" (")[0] for name in UNITTEST_FAILURE.findall(output)]
        return [ReportedTest(UNITTEST_RUN, "failed", clip(f"These fail: {', '.join(names)}"[:300]))]
    if all(ran == "0" or re.search(rf"skipped={ran}\b", counts) for ran, _, counts in endings):
        return [ReportedTest(UNITTEST_RUN, "failed", "No tests ran.")]
    skips = sum(int(n) for *_, counts in endings for n in re.findall(r"skipped=(\d+)", counts))
    skipped = [ReportedTest(f"{UNITTEST_RUN}, skipping {skips}", "skipped")] if skips else []
    return [ReportedTest(UNITTEST_RUN, "passed"), *skipped]
