"""Each grader on replies as models write them, and validation on graders good and bad."""

import csv
import io

import pytest

from packs.dataset.format import dataset_of
from packs.dataset.validation import validate
from packs.loader import pack_of_files
from packs.pack import PackError
from packs.tree import File


def dataset(grader, answers=("1",), **files):
    rows = io.StringIO()
    csv.writer(rows).writerows([("q", "a"), *((f"q{at}", a) for at, a in enumerate(answers))])
    toml = f'name = "p"\nversion = 1\nkind = "dataset"\n[[grader]]\n{grader}'
    texts = {"pack.toml": toml, "brief.md": "{{q}}", "cases.csv": rows.getvalue()}
    texts |= {name.replace("_", "."): text for name, text in files.items()}
    return dataset_of(pack_of_files({path: File(text.encode()) for path, text in texts.items()}))


def marks(grader, expected, *replies, **files):
    found = dataset(grader, [expected], **files)
    return found.graders[0].grade([(found.row(0), reply) for reply in replies])


def of(kind, more=""):
    return f'type = "{kind}"\nexpected = "a"\n{more}'


NUMBER, AFTER_A = of("number"), of("number", "extract = 'A:(.*)'")
LETTERS = of("choice", 'choices = ["A", "B", "C", "D"]')
MOODS = of("choice", 'choices = ["positive", "negative", "very positive"]')
SCHEMA = """type = "json"
schema = {type = "object", required = ["n"], properties = {n = {pattern = '^(a+)+$'}}}"""
NO_ANSWER = "no answer"


@pytest.mark.parametrize(
    ("grader", "expected", "reply", "value"),
    [
        (of("exact"), "Paris", " paris\n", 1),
        (of("exact"), "café", "cafe\u0301", 1),
        (of("exact"), "Paris", "It is Paris", 0),
        (of("exact", "case_sensitive = true"), "Paris", "paris", 0),
        (of("exact"), "Paris", "", NO_ANSWER),
        (of("exact"), "", "Paris", None),
        (of("exact"), "", "", None),
        (of("contains"), "New York", "In new\nyork.", 1),
        (of("contains", "whole_words = true"), "18", "180", 0),
        ('type = "contains"\nvalue = "sorry"\nnegate = true', "", "Sorry!", 0),
        ('type = "contains"\nvalue = "sorry"\nnegate = true', "", "Yes", 1),
        (of("regex"), r"^\d{4}$", "2024", 1),
        ("type = 'regex'\npattern = '^(a+)+$'", "", "a" * 5_000 + "b", 0),
        (NUMBER, "1,000", "So it costs $1000.00.", 1),
        (NUMBER, "1234567", "1,234,567", 1),
        (NUMBER, "1234567", "1\u202f234\u202f567", 1),
        (NUMBER, "1000", r"\boxed{1{,}000}", 1),
        (NUMBER, "-5", "It is −5", 1),
        (NUMBER, "-5", "A loss: -$5", 1),
        (NUMBER, "5", "-5", 0),
        (NUMBER, "5", "pages 3-5", 1),
        (NUMBER, "0.5", r"\frac{1}{2}", 1),
        (NUMBER, "2", "1/2", 0),
        (NUMBER, "12", "12 m²", 1),
        (NUMBER, "18", "18, or rather 19", 0),
        (NUMBER, "3,5", "3.5", 1),
        (NUMBER, "9007199254740993", "9007199254740992", 0),
        (NUMBER, "18", "eighteen", NO_ANSWER),
        (NUMBER, "18", "9" * 10_000, NO_ANSWER),
        (of("number", "tolerance = 0.1"), "1", "1.1", 1),
        (of("number", "tolerance = 0.1"), "1", "1.11", 0),
        (of("number", "relative_tolerance = 0.01"), "200", "198", 1),
        (AFTER_A, "18", "A: 3\nNo.\nA: 18 dollars\nThat took 2 steps.", 1),
        (AFTER_A, "18", "18", NO_ANSWER),
        (AFTER_A, "18", "A: 17 or 18", NO_ANSWER),
        (LETTERS, "B", "b", 1),
        (LETTERS, "B", "**(B)** Paris, as A is wrong", 1),
        (LETTERS, "B", "A good question. The answer is B.", 1),
        (LETTERS, "B", "A careful reader picks B", 1),
        (LETTERS, "B", "Answer: A\nNo wait.\nAnswer: **B**", 1),
        (LETTERS, "B", "C", 0),
        (LETTERS, "A", "It is a hard one.", NO_ANSWER),
        (LETTERS, "A", "The answer is A or B", NO_ANSWER),
        (LETTERS, "A", "A) x\nB) y\nC) z", NO_ANSWER),
        (MOODS, "positive", "The review is Positive.", 1),
        (MOODS, "positive", "It is very positive", 0),
        (MOODS, "positive", "It is not positive", NO_ANSWER),
        (MOODS, "positive", "positive, negative", NO_ANSWER),
        (of("json"), '{"a": 1, "b": [2]}', 'Here:\n```json\n{"b": [2.0], "a": 1}\n```', 1),
        (of("json"), '{"a": 1}', '{"a": true}', 0),
        (of("json"), '{"a": 1}', "{a: 1}", NO_ANSWER),
        (of("json"), '{"a": 1}', "[" * 100_000, NO_ANSWER),
        (of("json", 'field = "to.0"'), "Oslo", '{"to": ["Oslo"]}', 1),
        (of("json", 'field = "to.0"'), "Oslo", '{"to": 3}', NO_ANSWER),
        (SCHEMA, "", '{"n": "aaa"}', 1),
        (SCHEMA, "", '{"n": "' + "a" * 5_000 + 'b"}', 0),
        (SCHEMA, "", "{}", 0),
        (SCHEMA, "", '{"n": NaN}', NO_ANSWER),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_reply_is_marked(grader, expected, reply, value):
    [mark] = marks(grader, expected, reply)
    assert (mark.value, mark.answer is None) == (
        (0, True) if value == NO_ANSWER else (value, False)
    )
    assert mark.why or value == 1


@pytest.mark.parametrize(
    ("grader", "words"),
    [
        ('type = "fuzzy"', "one of exact"),
        ('type = "exact"', "expected is missing"),
        ('type = "exact"\nexpected = "answr"', 'no column "answr"'),
        (of("number", "tolerence = 1"), "Did you mean tolerance"),
        (of("exact", "extract = '(?=x)'"), "RE2"),
        ('type = "json"\nschema = {type = "thing"}', "not a JSON Schema"),
        ('type = "json"\nschema = {"$ref" = "other.json"}', "under its $defs"),
        ('type = "python"', "grader.py is missing"),
        ('type = "judge"', "rubric is missing"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(grader, words):
    with pytest.raises(PackError) as refusal:
        dataset(grader)
    assert words in str(refusal.value)


FUNCTION = """
import os
def grade(output, case):
    while output == "hang": pass
    if output == "exit": os._exit(1)
    if output == "half": return 0.5, "so-so"
    if output == "key": return "OPENAI_API_KEY" in os.environ
    if output == "seven": return 7
    return int(output) == int(case["a"])
"""


@pytest.mark.slow
def test_a_python_graders_faults_do_not_count_and_spoil_no_other_mark(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-graders")
    replies = ("4", "hang", "5", "exit", "half", "word", "key", "seven", "4")
    found = marks(of("python", "seconds = 1"), "4", *replies, grader_py=FUNCTION)
    assert [mark.value for mark in found] == [1, None, 0, None, 0.5, None, 0, None, 1]
    assert "more than 1 s" in found[1].why and "ValueError" in found[5].why


def verdict(grader, answers, **files):
    found = validate(dataset(grader, answers, **files))
    sentences = " ".join(finding.sentence for finding in found.findings)
    return found.valid, found.reference_passes, found.fixture_fails, sentences


def test_validation_passes_expected_answers_and_fails_shuffled_ones():
    assert verdict(AFTER_A, ["1", "2", "2,000"])[:3] == (True, True, True)
    assert verdict(of("choice"), ["yes"] * 9 + ["no"])[:3] == (True, True, True)
    assert verdict(of("exact"), ["same", "same"])[:3] == (True, True, True)


def test_validation_refuses_a_grader_that_cannot_fail_or_cannot_pass():
    assert verdict(of("number", "tolerance = 100"), "123")[:3] == (False, True, False)
    never = "def grade(output, case): return False"
    assert verdict(of("python"), "123", grader_py=never)[:3] == (False, False, True)
    assert "cannot run" in verdict(of("python"), "123", grader_py="import absent")[3]


def test_validation_names_expected_answers_that_are_blank_or_unreadable():
    valid, *_, sentences = verdict(NUMBER, ["1", "", "3"])
    assert valid and "1 of 3 cases, such as q1. They will not count." in sentences
    assert not verdict(NUMBER, ["1", "about two", "3"])[0]
    assert not verdict(NUMBER, ["1", "(2)", "3"])[0]
    assert not verdict(NUMBER, ["1", "#DIV/0!", "3"])[0]
