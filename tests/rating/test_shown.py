"""What is shown is what was written, as a browser draws it."""

import csv
import json

import pytest
from playwright.sync_api import expect

from rating.import_export.store import store
from rating.models import Item
from rating.screen import material
from tests.browser import accessibility_faults
from tests.environment import shared_data
from tests.rating.import_export.conftest import read_files
from tests.rating.raters import Person
from tests.rating.studies import make_study

ARABIC = "الجواب هو 24، وليس 42."
TEXTS = [
    "It is 2*3*4 = 24.",
    "Edit __init__.py on \\\\server\\share.",
    "def f(x):\n  if x:\n    return 1\n  return 0",
    "See the source.\n\n[1]: https://example.com/a",
    "1. Mix\n1. Bake\n5. Serve",
    ARABIC,
    "<think>a &amp; b</think> <!-- c --> <<2*3=6>>6",
    "\n\n  two  spaces\tand a tab \n",
    "one\r\ntwo\rthree",
    "\x1b[31mred \u202e42\u202c zero\u200bwidth \ufeff\x85",
    ">>> add(1, 2)\n3",
    "[1.0, 1e3]",
    '[{"role": "user", "content": "Hi", "name": "Ann"}]',
    '[{"role": "user", "content": "one", "content": "two"}]',
    '["", "only"]',
    "[]",
]
#: Puts items where the screen puts them, and reads what is drawn.
DRAWN = """items => {
    const screen = document.getElementById("screen");
    screen.innerHTML = items.join("");
    return [...screen.children].map(item => [".given .written", ".output .prose"].map(
        part => item.querySelector(part).innerText));
}"""


def drawn(page, study):
    """The question and the output of each item, by its key."""
    items = dict(study.items.values_list("key", "pk"))
    html = json.dumps([material.render(pk, "") for pk in items.values()])
    texts = page.evaluate(f"html => JSON.stringify(({DRAWN})(JSON.parse(html)))", html)
    return dict(zip(items, json.loads(texts), strict=True))


def test_the_visible_text_of_every_gsm8k_output_is_the_files(new_page, tmp_path):
    def rows(name):
        with (shared_data("gsm8k") / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    questions = {row["id"]: row["question"] for row in rows("questions.csv")}
    outputs = rows("outputs.csv")
    items = [(n, r["model"], questions[r["id"]], r["output"]) for n, r in enumerate(outputs)]
    with (tmp_path / "items.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("item", "system", "input", "text"), *items])
    store("gsm8k", read_files(None, tmp_path / "items.csv"), {})
    page = new_page()
    page.goto(Person(make_study()).path)
    shown = drawn(page, Item.objects.get(key="0").study)
    assert len(shown) == 5276
    assert [n for n, _, *texts in items if shown[str(n)] != texts] == []


def test_no_character_changes_in_a_question_or_an_output(new_page):
    study = make_study(items=0)
    Item.objects.bulk_create(Item(study=study, key=t, input=t, text=t) for t in TEXTS)
    page = new_page()
    page.goto(Person(study).path)
    assert drawn(page, study) == {text: [text, text] for text in TEXTS}


def test_the_screen_the_settling_screen_and_the_item_page_agree(page):
    study, text = make_study(items=1), "\n".join([ARABIC, *TEXTS])
    study.items.update(text=text, context=text)
    item, criterion = study.items.get(), study.rubric.criteria.get()
    settling = f"/studies/{study.pk}/disagreements/{criterion.pk}/{item.pk}/"
    for path in (Person(study).path, settling, item.get_absolute_url()):
        page.goto(path)
        assert page.locator(".material .written").all_inner_texts() == ["Question 0?", text, text]
        expect(page.locator(".output .written")).to_have_css("direction", "rtl")
        assert page.locator(".output .unprinted").first.bounding_box()["width"] > 20


def test_markdown_is_the_studys_choice_and_a_key_or_a_button_shows_the_raw_text(page, new_page):
    study = make_study()
    study.items.update(text="2*3*4")
    path = Person(study).path
    page.goto(path)
    output = page.locator(".output .prose").first
    assert output.inner_text() == "2*3*4"
    page.goto(f"/studies/{study.pk}/setup/")
    page.get_by_label("rendered Markdown").check()
    page.get_by_role("button", name="Save").click()
    for address in (study.items.first().get_absolute_url(), path):
        page.goto(address)
        assert output.inner_text().strip() == "234"
        page.keyboard.press("r")
        assert output.inner_text() == "2*3*4"
    assert not accessibility_faults(page)
    page.keyboard.press("3")
    expect(page.locator("h1")).to_contain_text("2 of 3")
    assert output.inner_text() == "2*3*4"
    plain = new_page(java_script_enabled=False, reduced_motion="reduce")
    plain.goto(path)
    plain.get_by_text("Raw text").click()
    assert plain.locator(".output .prose").first.inner_text() == "2*3*4"


@pytest.mark.parametrize(
    ("system", "question", "output", "shown"),
    [
        ("acme/zebra-7b", "Who are you?", "I am Zebra-7B.", "I am [hidden]."),
        ("claude", "Who are you?", "I am Claude.", "I am [hidden]."),
        ("haiku", "Write a haiku.", "A haiku: rain.", "A haiku: rain."),
        ("zebra-7b", "Who are you?", '["Hi.\\nzebra-7b"]', '["Hi.\\n[hidden]"]'),
    ],
)
def test_only_a_systems_own_name_is_hidden_and_the_rater_is_told(
    db, system, question, output, shown
):
    study = make_study(items=1, systems=[system])
    study.items.update(input=question, text=output)
    item = study.items.get()
    blind = material.read(item.pk, "")
    assert (blind.given[0].written, blind.outputs[0].written) == (question, shown)
    assert ("so that you rate blind" in Person(study).look().page) == (shown != output)


def test_the_owners_item_page_hides_no_name(viewer):
    study = make_study(items=1, systems=["zebra-7b"])
    study.items.update(text="I am Zebra-7B.")
    assert "I am Zebra-7B." in viewer.get(study.items.get().get_absolute_url()).text
