"""Runners' reports, as they really come."""

import json

import pytest

from packs.hidden_checks.case_names import steady
from packs.hidden_checks.reports import read_junit, read_output
from tests.packs.making import RIGHT, attempt
from tests.packs.test_command_checks import command_pack


@pytest.mark.parametrize(
    "odd",
    [
        b"\x1b[31m",
        b"\x00",
        b"\x08",
        b"&#27;",
        b"&#x1B;",
        b"&#x0;",
        b"&#xD83D;",
        b"\xff",
        b"\xef\xbf\xbf",
    ],
)
def test_a_character_that_xml_forbids_loses_no_case(odd):
    report = b"""<?xml version="1.0" encoding="UTF-8"?><testsuite><testcase name="a">
        <system-out>%b<![CDATA[<!ENTITY a "b">]]></system-out></testcase>
        <testcase name="b"><failure message="bad%b&#10;caf&#233;"/></testcase></testsuite>"""
    passed, failed = read_junit(report % (odd, odd))
    assert (passed.status, failed.status) == ("passed", "failed")
    assert failed.message.replace("\ufffd", "") == "bad café"


GO = {
    "a": "=== RUN   TestA\n    a_test.go:3: no\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\ta\t0.1s\n",
    "b": "=== RUN   TestA\nnoise--- PASS: TestA (0.00s)\nPASS\nok  \tb\t0.1s\n",
    "c": "FAIL\tc [build failed]\n",
}
GO_EVENTS = "\n".join(
    json.dumps({"Time": "", "Package": package, "Output": line})
    for package, text in GO.items()
    for line in text.splitlines(keepends=True)
)


@pytest.mark.parametrize("output", ["".join(GO.values()), GO_EVENTS])
def test_gos_cases_are_read_with_their_packages(output):
    assert [(c.name, c.status, c.message, c.is_whole_file) for c in read_output(output, [])] == [
        ("a::TestA", "failed", "a_test.go:3: no", False),
        ("b::TestA", "passed", "", False),
        ("c::[build failed]", "error", "", True),
    ]


@pytest.mark.parametrize("settings", ["", 'expected = ["a::[build failed]"]'])
def test_a_failed_build_is_no_case_that_a_pass_needs(sandbox, settings):
    files = {
        "hidden/broken.xml": '<s><testcase name="[build failed]"><error/></testcase></s>',
        "hidden/built.xml": '<s><testcase classname="a" name="TestA"/></s>',
    }
    command = "if grep -q 2 solution.py; then cat built.x*; else cat broken.x*; fi > {junit}"
    pack = command_pack(command, settings, files)
    assert [attempt(pack, code, sandbox).passed for code in (RIGHT, "")] == [True, False]


def test_only_what_can_change_is_taken_for_changing():
    stamps = ["2026-01-02 03:04:05.678", "Fri Jan  2 03:04:05", "1767323045.25", "0x7f3a9c00ab10"]
    assert [steady(f"t[{stamp}]") for stamp in stamps] == ["t[* *]", "t[* *]", "t[*]", "t[*]"]
    assert [steady(name) for name in ("test_1", "t[utf-16]", "t[2.5]")] == [
        "test_1",
        "t[utf-16]",
        "t[2.5]",
    ]
