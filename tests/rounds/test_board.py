import pytest

from packs.pack import load_pack
from packs.store import store
from rounds.blinding import blind_board
from rounds.board import Cell, Mask
from rounds.providers.scripted import Say, call, turns, writes
from tests.rounds.packs import RIGHT, label_of, write_pack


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
