from pathlib import Path

import pytest

from assay.errors import InputError
from rating.models import Item, Rater, Rating
from rating.transfer.export import export
from rating.transfer.sources import read_files
from rating.transfer.store import store

FILES = Path(__file__).parent / "files"
pytestmark = pytest.mark.django_db


def verdicts(**filters):
    rows = Rating.objects.filter(**filters)
    return sorted(rows.values_list("item__system", "item__text", "value"), key=str)


def test_promptfoo_keeps_the_judge_apart_from_the_thumbs_that_overrode_it():
    summary = store("s", read_files(FILES / "promptfoo.json"))
    assert verdicts(rater__kind="human") == [
        ("openai:careful", "The capital is Paris.", 0),
        ("openai:hasty", "The capital is Lyon.", 1),
    ]
    assert verdicts(rater__kind="judge") == [
        ("openai:careful", "The capital is Lima.", 1),
        ("openai:careful", "The capital is Nairobi.", 1),
        ("openai:careful", "The capital is Paris.", 1),
        ("openai:hasty", "The capital is Lyon.", 0),
        ("openai:hasty", "The capital is Mombasa.", None),  # The grader's reply was unreadable.
    ]
    assert summary.checks == ["contains"]
    assert len(set(Item.objects.values_list("group"))) == 3
    assert "Results left out because the provider gave no output: 1." in summary.notes


@pytest.mark.parametrize(("first", "second"), [("eval", "json"), ("json", "eval")])
def test_inspect_gives_one_study_from_either_form(first, second):
    store("s", read_files(FILES / f"inspect.{first}"))
    assert [value for *_, value in verdicts(rater__kind="judge")] == [0, 0, None, None]
    edit = Rating.objects.get(rater__kind="human")
    assert (edit.value, edit.comment, edit.item.group) == (1, "Close enough", "capitals/france")
    assert (edit.item.input, edit.item.text) == (
        "What is the capital of France?",
        "The capital is Lyon.",
    )
    assert "example" not in edit.rater.name
    assert "nothing was new" in store("s", read_files(FILES / f"inspect.{second}")).outcome


def test_label_studio_skips_cancelled_annotations_and_keeps_no_email():
    summary = store("s", read_files(FILES / "label-studio-snapshot.json"))
    assert verdicts(criterion__name="clarity") == [
        ("careful", "The capital is Paris.", 4),
        ("careful", "The capital is Paris.", 5),
        ("hasty", "The capital is Mombasa.", 2),
    ]
    assert verdicts(rater__name="grader-1") == [("hasty", "The capital is Mombasa.", 1)]
    assert (summary.items, len(summary.people)) == (3, 2)
    assert "example.com" not in "".join(export(Rater.objects.first().study))


@pytest.mark.parametrize("name", ["label-studio.json", "label-studio-min.json"])
def test_label_studios_other_exports_name_the_same_people_and_items(name):
    store("s", read_files(FILES / "label-studio-snapshot.json"))
    again = store("s", read_files(FILES / name))
    assert (again.ratings, again.new_items, again.new_ratings, again.changed_ratings) == (
        6,
        0,
        0,
        0,
    )


def test_results_copied_from_a_chat_are_still_recognised(bring):
    assert bring(f"```json\n{(FILES / 'label-studio.json').read_text()}```").ratings == 6


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("inspect.eval", lambda data: data[:-40], "damaged or cut short"),
        ("promptfoo.json", lambda data: data[:5000], "not valid JSON"),
        ("promptfoo.json", lambda data: data.replace(b'"raw"', b'"x"'), "promptfoo, but result 1"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, spoil, message):
    (tmp_path / name).write_bytes(spoil((FILES / name).read_bytes()))
    with pytest.raises(InputError, match=message):
        read_files(tmp_path / name)
