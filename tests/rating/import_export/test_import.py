import pytest

from assay.errors import InputError
from assay_site.models import LogEntry
from rating import queue
from rating.import_export.parser import from_dicts
from rating.import_export.store import store
from rating.models import EarlierRating, Item, Place, Rater, Rating, Study
from tests.rating.import_export.conftest import by_judge, long, values

EXPECTED = {("1", "ann"): 4, ("1", "gpt-4o"): 4.5, ("2", "ann"): 2, ("2", "gpt-4o"): None}
SHAPES = {
    "long": "item,rater,value\n1,ann,4\n1,gpt-4o,4.5\n2,ann,2\n2,gpt-4o,\n",
    "typed": "Run\n\nID;Annotator;Score\n1.0; ann ;4.0\n1;gpt-4o;4,5\n;;\n2;ANN;2\n2;gpt-4o;n/a\n",
    "spelled apart": "item,criterion,rater,value\n"
    "１,c,ann,4\n1,C.,gpt-4o,4.5\n2,ｃ,Ann.,2\n2,c,gpt-4o,\n",
    "wide": "item,ann,gpt-4o\n1,4,4.5\n2,2,-\n",
    "wide with more": "item,topic,ann,bleu,length,gpt-4o\n1,cats,4,0.3,250,4.5\n2,dogs,2,0.1,9,\n",
    "doubled row": "item,rater,value\n1,ann,4\n1,gpt-4o,4.5\n2,ann,2\n2,gpt-4o,\n1,ann,4.0\n",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_ratings_are_the_same_in_every_shape(bring, shape):
    summary = bring(SHAPES[shape])
    assert values() == EXPECTED
    assert (summary.people, summary.judges) == (["ann"], ["gpt-4o"])
    assert summary.as_json()["unscored"] == 1


def test_a_column_per_criterion(bring):
    bring("item,rater,fluent,depth\n1,ann,Yes,4\n2,ann,NO,2\n")
    assert values(criterion__name="fluent") == {("1", "ann"): 1, ("2", "ann"): 0}
    assert values(criterion__name="depth") == {("1", "ann"): 4, ("2", "ann"): 2}


def test_items_join_by_key_and_keep_their_other_columns(bring):
    items = (
        "id,model,input,instruction,output,topic\n"
        "1,v2,2 + 2,Add.,Four,sums\n9,v1,,,Nine,\n0,v1,,,Zero,\n"
    )
    bring(long(3, 5), items)
    item = Item.objects.get(ratings__value=5)
    assert (item.system, item.input, item.text) == ("v2", "Add.\n\n2 + 2", "Four")
    assert item.extra == {"topic": "sums"}
    assert Item.objects.filter(ratings=None).get().key == "9"


def test_outputs_with_no_key_are_known_by_their_content(bring):
    bring(items="prompt,response\nHi,Hello\nBye,Farewell\n")
    assert bring(items="prompt,response\nBye,Farewell\nHi,Hello\n").new_items == 0
    assert dict(Item.objects.values_list("input", "text")) == {"Hi": "Hello", "Bye": "Farewell"}


def test_a_system_can_be_part_of_the_key(bring):
    ratings = "item,system,rater,value\nq,v1,ann,1\nq,v2,ann,5\n"
    with pytest.raises(InputError, match=r'row 3, column "system".*item_system'):
        bring(ratings)
    bring(ratings, roles={"system": "item_system"})
    found = set(Item.objects.values_list("key", "system", "group"))
    assert found == {("q/v1", "v1", "q"), ("q/v2", "v2", "q")}


def test_prompts_orders_and_runs_are_ratings_of_their_own(bring):
    rows = ["a,12,1,1", "a,21,1,2", "a,12,2,2", "b,12,1,0"]
    bring(
        "item,rater,rater_kind,prompt,order,run,value\n" + "".join(f"1,j,LLM,{r}\n" for r in rows)
    )
    stored = set(Rating.objects.values_list("rater__prompt", "order", "run", "value"))
    assert stored == {
        ("a", "ab", "1", 1),
        ("a", "ba", "1", 2),
        ("a", "ab", "2", 2),
        ("b", "ab", "1", 0),
    }


def test_judges_can_be_named(bring):
    summary = bring("item,rater,value\n1,judge1,4\n1,hal,5\n", judges=["HAL"])
    assert (summary.people, summary.judges) == (["judge1"], ["hal"])


def test_no_email_address_is_stored(bring):
    bring("item,rater,value,Email\n1,Ann@example.com,4,ann@example.com\n")
    bring("item,ann@example.com\n2,3\n")
    assert "example" not in Rater.objects.get().name
    assert [item.extra for item in Item.objects.all()] == [{}, {}]


def test_importing_twice_changes_nothing(bring):
    files = long(1, 5, "-") + by_judge(2, "no idea"), "item,text,topic\n0,Zero,a\n1,One,b\n"
    bring(*files)

    def everything():
        return [
            list(m.objects.values()) for m in (Study, Item, Rater, Rating, EarlierRating, LogEntry)
        ]

    before = everything()
    assert bring(*files).outcome.endswith("nothing was new.")
    assert everything() == before


def test_a_changed_value_keeps_the_earlier_one(bring):
    bring(long(1, 5, ""))
    revision = Study.objects.get().revision
    summary = bring(long(2, 5, 3, 4))
    assert (summary.new_ratings, summary.changed_ratings) == (1, 2)
    assert list(values().values()).count(None) == 0
    assert set(EarlierRating.objects.values_list("value", "rating__value")) == {(1, 2), (None, 3)}
    assert Study.objects.get().revision > revision


def test_a_blank_does_not_erase_a_rating(bring):
    bring("item,ann,bo\n1,4,5\n2,1,2\n")
    summary = bring("item,ann,bo\n1,4,\n2,1,2\n")
    assert values()["1", "bo"] == 5
    assert "left as they were" in summary.notes[-1]


def test_items_gain_details_but_a_rated_output_cannot_be_swapped(bring):
    bring(long(1, 5))
    assert bring(items="item,text,system\n0,Zero,v1\n").changed_items == 1
    with pytest.raises(InputError, match="another output"):
        bring(items="item,text\n0,Nought\n")
    assert Item.objects.filter(key="0", text="Zero", system="v1").exists()


@pytest.mark.parametrize(
    ("ratings", "items", "message"),
    [
        ("item,value\n1,4\n", None, 'no column "rater"'),
        ("item,rater\n1,ann\n", None, 'no column "value"'),
        ("item,rater,value\n-,-,points\n1,ann,pass\n", None, 'row 2, column "item"'),
        ("rater,value\nann,4\n", None, 'no column "item"'),
        ("item,rater,value,Value\n1,a,4,5\n", None, "compete for the role “Value”"),
        ("item,rater,value\n1,a,4\n,a,4\n", None, 'row 3, column "item": it is empty'),
        ("item,rater,value\n1,a,4\n2,,4\n", None, 'row 3, column "rater": it is empty'),
        ("item,rater,value\n1,a,4\n2,a,1\n1,a,5\n", None, 'row 4.*"5" here, but "4" in row 2'),
        ("text,rater,value\nHi,a,4\nHi,a,5\n", None, "the same text .* a column called item,"),
        ("item,rater,criterion,value\n1,a,x,4\n2,a,,4\n", None, 'row 3, column "criterion"'),
        (
            "item,ann,bo\n1,4,5\n2,3,fore\n3,2,2\n",
            None,
            'row 3, column "bo": "fore" is not a number',
        ),
        (long("pass", "fail", 4), None, "row 4.*neither a pass nor a fail"),
        (long(4, kind="robot"), None, 'row 2, column "rater_kind": "robot"'),
        (long(4) + "1,ann,judge,3\n", None, "row 3: .* a judge here, but a human"),
        (long(4, rater="x" * 201), None, "limit of 200 characters"),
        (long(*[4, 5] * 10, 44), None, 'row 22, column "value": "44" lies far outside'),
        (long(*["pass", "fail"] * 10, "pas"), None, '"pas" looks like a slip for "pass"'),
        (long(4), "item,text\nq0,Zero\n", "No item of ratings.csv is in items.csv"),
        (long(4), "item,text\n0,Zero\n0,Nought\n", 'items.csv, row 3, column "text"'),
        (long(4), "text\nZero\n", 'items.csv has no column "item"'),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_refusal_names_its_cause_and_stores_nothing(bring, ratings, items, message):
    with pytest.raises(InputError, match=message):
        bring(ratings, items)
    assert not Study.objects.exists()


def test_an_open_queue_takes_in_new_items_and_counts_imported_ratings(bring):
    bring(long(1, 5))
    queue.rebuild(Study.objects.get())
    bring(long(2, rater="bo"), "item,text\n0,Zero\n2,Two\n")
    assert dict(Place.objects.values_list("item__key", "free")) == {"0": 0, "1": 1, "2": 2}


def test_a_sample_drawn_elsewhere_keeps_its_probabilities(bring):
    items = "item,sampling_probability\n0,1\n1,0.5\n2,0.5\n"
    with pytest.raises(InputError, match="Import their ratings with it"):
        bring(items=items)
    bring(long(1, 5), items)
    drawn = Item.objects.filter(drawn=True).values_list("key", "probability")
    assert dict(drawn) == {"0": 1, "1": 0.5}


def test_records_are_stored_without_a_file(db):
    batch = from_dicts(
        [{"item": 7, "rater": "ann", "value": True}], [{"item": "7", "text": "a\0b"}]
    )
    store("s", batch)
    assert values() == {("7", "ann"): 1}
    assert Item.objects.get().text == "ab"


def test_the_command_reports_counts_and_can_only_check(assay, tmp_path):
    (path := tmp_path / "r.csv").write_text("story,who,stars\n1,ann,0\n2,ann,2\n1,hal,7\n2,hal,\n")
    assert assay("import", "s", path).status == 2
    flags = ["--column=story=item", "--column=who=rater", "--column=stars=value", "--judges=hal"]
    flags += ["--scale=categories", "--criterion=mood"]
    assert "Nothing was stored" in assay("import", "s", path, *flags, "--dry-run").out
    assert not Study.objects.exists()
    assert assay("import", "s", path, *flags, "--json").json["criteria"] == [
        {"name": "mood", "kind": "categories", "scale": "0, 2"}
        | {"ratings": 4, "unscored": 1, "out_of_scale": 1}
    ]
