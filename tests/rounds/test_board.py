from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

from packs.loader import load_pack
from packs.store import store
from rounds.blind_view import blind_board
from rounds.board import Cell, Mask
from rounds.board.values import BoardCase
from rounds.decision import abandon
from rounds.github.board import board_comment
from rounds.providers.scripted import Say, call, turns, writes
from rounds.templatetags.rounds import foremost
from tests.rounds.packs import OUTCOME, RIGHT, label_of, write_pack


def column(board, round_, model):
    return next(a for a in board.attempts if a.label == label_of(round_, model))


def test_the_board_marks_wrong_cells_and_names_each_mistake(play):
    round_ = play("aardvark", "bumblebee", "chatterbox")
    board = blind_board(round_)
    [case] = board.wrong_cases
    [line] = case.lines
    cells = dict(zip(board.labels, line.cells, strict=True))
    assert (board.labels, len(board.cases), case.label, line.expected) == (
        ["A", "B", "C"], 3, "Twice 3", "6",
    )  # fmt: skip
    assert cells[label_of(round_, "aardvark")] == Cell("6")
    assert cells[label_of(round_, "bumblebee")] == Cell("9", wrong=True)
    assert cells[label_of(round_, "chatterbox")] is None
    assert "does not double the number" in column(board, round_, "bumblebee").sentence
    assert column(board, round_, "chatterbox").files == ()
    assert board.without_output == f"There is no output from {label_of(round_, 'chatterbox')}."
    assert board.headline == f"Attempt {label_of(round_, 'aardvark')} passed these checks."
    assert "4 turns, 1,000 output tokens and 120 s" in board.policy


def test_the_page_shows_only_mistakes_until_asked_and_never_says_correct(play, maintainer):
    round_ = play("aardvark", "bumblebee")
    url = round_.get_absolute_url()
    page = maintainer.get(url).text
    assert "Twice 3" in page and "Twice 2" not in page
    assert "Twice 2" in maintainer.get(url, {"cases": "all"}).text
    assert "correct" not in page.lower()
    assert f"Choose {label_of(round_, 'aardvark')}" in page
    assert f"Choose {label_of(round_, 'bumblebee')}" not in page


def test_without_an_outcome_the_checks_failures_are_the_cases(play, tmp_path):
    version = store(load_pack(write_pack(tmp_path / "bare", files={"outcome.py": None})))
    board = blind_board(play("aardvark", "bumblebee", version=version))
    [case] = board.cases
    assert set(case.lines[0].cells) == {Cell("passes"), Cell("gave 9", wrong=True)}


def test_many_files_are_shown_as_diffs(play, models, tmp_path):
    files = {"fixture/notes.txt": "".join(f"{n}\n" for n in range(30)), "fixture/old.txt": "old\n"}
    version = store(load_pack(write_pack(tmp_path / "many", tools=["edit"], files=files)))
    edits = [
        call("write_file", path="lib/new.py", content=RIGHT),
        call("edit_file", path="notes.txt", old_text="\n15\n", new_text="\nfifteen\n"),
        call("delete_file", path="old.txt"),
    ]
    models["m"] = turns(Say(calls=edits), "Done.")
    new, notes, old = blind_board(play("m", version=version)).attempts[0].files
    assert (new.path, new.kind, new.text) == ("lib/new.py", "added", RIGHT)
    assert (notes.is_diff, notes.added, notes.removed) == (True, 1, 1)
    assert "-15\n+fifteen" in notes.text
    assert (old.kind, old.removed) == ("deleted", 1)


def test_an_attempts_markup_stays_text_on_every_page(play, models, admin):
    markup = "<img src=x onerror=alert(1)>"
    code = f"def double(n):\n    return {markup!r}\n"
    models["m"] = writes({"solution.py": code, f"{markup}.txt": markup}, summary=markup)
    round_ = play("m")
    pages = [admin.get(round_.get_absolute_url()).text]
    admin.post(f"{round_.get_absolute_url()}abandon/")
    for url in (round_.attempts.get().get_absolute_url(), "/scoreboard/"):
        pages.append(admin.get(url).text)
    assert all("&lt;img" in page and "<img" not in page for page in pages)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("# I am Claude Sonnet 4.5, by Anthropic.", "# I am [hidden], by [hidden]."),
        ("gpt-5.4-mini, GPT4o and ChatGPT", "[hidden], [hidden] and [hidden]"),
        ("notes_by_gemini_2.5_flash.md", "notes_by_[hidden].md"),
        ("class DeepSeekHelper: writtenByQwen3", "class [hidden]Helper: writtenBy[hidden]"),
        ("Zephyr-7B here, from ACME", "[hidden] here, from [hidden]"),
        ("claudecode, openaigpt4 and GPT-4 also", "[hidden], [hidden] and [hidden] also"),
        ("o3 says foo3", "[hidden] says foo3"),
        ("a mini corpus of coherent bombardments", "a mini corpus of coherent bombardments"),
    ],
)
def test_names_are_masked_however_they_are_spelled(text, masked):
    assert Mask(["openrouter:acme/zephyr-7b", "openai:o3", "openai:a"])(text) == masked


def board_of(play, tmp_path, *names, **files):
    files = {f"{name}.py": text for name, text in files.items()}
    round_ = play(*names, version=store(load_pack(write_pack(tmp_path / "own", files=files))))
    return round_, blind_board(round_)


def answers(round_, board, label):
    [case] = [case for case in board.cases if case.label == label]
    models = {attempt.label: attempt.model[len("openai:") :] for attempt in round_.attempts.all()}
    return dict(zip(map(models.get, board.labels), case.lines[0].cells, strict=True))


def test_only_a_pass_passes_the_whole_check(play, models, tmp_path):
    models["m"] = writes({"solution.py": "1 / 0"})
    round_, board = board_of(play, tmp_path, "aardvark", "bumblebee", "m", outcome=None)
    whole = answers(round_, board, "the whole check")
    assert (whole["aardvark"], whole["bumblebee"]) == (Cell("passes"), Cell("fails", wrong=True))
    assert "ZeroDivisionError" in whole["m"].text
    assert answers(round_, board, "Twice 3")["m"] is None


def test_a_failing_case_that_the_outcome_omits_is_added(play, tmp_path):
    outcome = OUTCOME.replace("(0, 2, 3)", "(0, 2)")
    round_, board = board_of(play, tmp_path, "aardvark", "bumblebee", outcome=outcome)
    assert [case.label for case in board.wrong_cases] == ["Twice 3"]
    assert answers(round_, board, "Twice 3") == {
        "aardvark": Cell("passes"),
        "bumblebee": Cell("gave 9", wrong=True),
    }


def test_but_not_one_that_it_only_words_differently(play, tmp_path):
    _, board = board_of(play, tmp_path, "bumblebee", outcome=OUTCOME.replace("Twice", "Double"))
    assert [case.label for case in board.wrong_cases] == ["Double 3"]


def text_pack(given, wanted):
    case = f"import json, solution\ngot, wanted = solution.double({given!r}), {wanted!r}\n"
    row = f"{{'label': {given!r}, 'cells': [got], 'expected': [wanted]}}"
    failures = f"[[{given!r}, got]] * (got != wanted)"
    return {
        "check": f"{case}print(json.dumps({{'passed': got == wanted, 'failures': {failures}}}))",
        "outcome": f"{case}print(json.dumps({{'columns': ['Text'], 'rows': [{row}]}}))",
    }


def says(text):
    return writes({"solution.py": f"# By Claude\ndef double(n): return {text!r}"})


@pytest.mark.parametrize("changed", [{}, {"outcome": None}])
def test_the_packs_own_names_are_never_masked_and_others_until_the_reveal(
    play, models, tmp_path, changed
):
    models["m"] = says("MICROSOFT google, says Claude")
    files = text_pack("microsoft,Google", "Google Microsoft") | changed
    round_, board = board_of(play, tmp_path, "m", **files)
    assert answers(round_, board, "microsoft,Google")["m"].text == "MICROSOFT google, says [hidden]"
    assert board.cases[0].expected == ("passes" if changed else "Google Microsoft",)
    assert "Claude" not in repr(board)
    abandon(round_)
    round_.refresh_from_db()
    assert "[hidden]" not in repr(blind_board(round_))


def test_an_answer_is_shown_whole_and_its_white_space_can_be_seen(play, models, tmp_path, viewer):
    long = "*x* " * 200
    given = f" {long}a  b\t\xa0\u200bc\r\n"
    models["m"] = says(given)
    round_, board = board_of(play, tmp_path, "m", **text_pack("spaces", f"{long}a b c"))
    html = viewer.get(round_.get_absolute_url()).text
    page = BeautifulSoup(html, "html.parser", preserve_whitespace_tags={"span"})
    cell = page.select_one(".differs .wrong .written")
    assert cell.get_text() == given
    assert "".join(mark["data-sign"] for mark in cell.select("[data-sign]")) == "···→‹U+00A0›␍↵"
    assert "a··b→‹U+00A0›‹U+200B›c␍↵" in board_comment(board, 60_000)


def test_the_sentence_says_when_only_white_space_differs(play, models, tmp_path):
    models["m"] = says("a b ")
    _, board = board_of(play, tmp_path, "m", **text_pack("spaces", "a b"))
    said = "For “spaces” it gives a b· instead of a b. Only the white space differs."
    assert board.attempts[0].sentence == said


def test_a_reasoning_effort_is_no_name():
    assert Mask(["openai:zephyr@high"])("zephyr aims high") == "[hidden] aims high"


def test_no_attempts_first_mistake_is_folded_away():
    def case(number):
        wrong = (number < 5, number == 6)
        answers = tuple(SimpleNamespace(wrong=each) for each in wrong)
        return BoardCase(str(number), "", (), (), answers)

    shown, folded = foremost([case(number) for number in range(7)])
    assert [[each.label for each in part] for part in (shown, folded)] == [[*"016"], [*"2345"]]
    assert foremost([case(number) for number in range(4)])[1] == []
