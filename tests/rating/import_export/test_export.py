import csv
import io

import pytest

from assay.errors import InputError
from rating import arrays
from rating.import_export import description
from rating.import_export.export import export
from rating.models import Criterion, EarlierRating, Item, Rater, Rating, Study

#: Every other field of these models must come back from an export.
LOCAL = {"id", "study_id", "revision", "attempt_id"}


def level(value, label):
    return {"value": value, "label": label, "description": f"Means “{label}”."}


@pytest.fixture
def study(db):
    """One of everything, with texts that a careless reader would change."""
    study = Study.objects.create(
        name="s", simulated=True, seed=7, sample_size=2, stratify_by="system"
    )
    old = study.rubrics.create(version=1, guidelines="Be fair.")
    new = study.rubrics.create(version=2, guidelines='Be "fair";\r\n' * 5000)
    depth = old.criteria.create(
        name="depth", kind="scale", levels=[level(1, "2"), level(2, "deep")]
    )
    fault = new.criteria.create(
        name="depth", kind="categories", levels=[level(0, "N/A"), level(1, "=x"), level(2, "1")]
    )
    fine = new.criteria.create(
        name="1.0", kind="binary", levels=[level(0, "No"), level(1, "Yes")], position=1
    )
    new.criteria.create(name="unused", kind="pair", question="Which?", position=2)
    one = study.items.create(
        key="7.0",
        system="-",
        group="n/a",
        text="=1+1",
        input="  a\r\nb ",
        drawn=True,
        probability=1 / 3,
        stratum="x",
        gold={"depth": 1},
    )
    two = study.items.create(
        key="7",
        text="'@a",
        text_b="b",
        system_b="B",
        code="x",
        language="go",
        context="c",
        extra={"n": [1, None]},
    )
    study.items.create(key="total", text="Nobody rated this.")
    ann = study.raters.create(kind="human", name="gpt fan", left_out=True, invited=True)
    judges = [
        study.raters.create(
            kind="judge",
            name="j",
            prompt="p",
            identity=identity,
            model="m",
            prompt_hash="h",
            version=" ab".index(identity),
            rubric=new,
            sampling={"temperature": 0.5},
        )
        for identity in "ab"
    ]
    probe = study.raters.create(
        kind="judge", name="J", identity="c", probe="padding", probe_of=judges[1]
    )
    study.raters.create(kind="check", name="idle")
    owner = study.raters.create(kind="owner", name="owner")
    Rating.objects.create(item=one, criterion=fine, rater=owner, value=0)
    Study.objects.update(stratify_judge=judges[1], repeat_percent=10)
    study.refresh_from_db()
    changed = Rating.objects.create(
        item=one, criterion=depth, rater=ann, value=2, comment="-", seconds=1.5
    )
    changed.history.create(value=1, comment="At first")
    changed.history.create(value=None, raw="skipped")
    for repeat in range(3):
        Rating.objects.create(item=one, criterion=fault, rater=ann, value=repeat, repeat=repeat)
    Rating.objects.create(item=two, criterion=depth, rater=judges[0], value=-1.234, run="3.0")
    Rating.objects.create(item=two, criterion=fine, rater=judges[1], value=None, raw="4\nor so")
    Rating.objects.create(item=two, criterion=fine, rater=probe, value=1, order="ba", comment="+1")
    return study


def portrait(study):
    """All that is stored, with each reference as the position of the row that it means."""
    tables = {
        "study": Study.objects.filter(pk=study.pk),
        "rubric_id": study.rubrics.all(),
        "criterion_id": Criterion.objects.filter(rubric__study=study),
        "rater_id": study.raters.all(),
        "item_id": study.items.all(),
        "rating_id": Rating.objects.filter(item__study=study).order_by(
            "item", "criterion", "rater", "repeat"
        ),
        "history": EarlierRating.objects.filter(rating__item__study=study),
    }
    rows = {
        name: list((qs if qs.ordered else qs.order_by("pk")).values())
        for name, qs in tables.items()
    }
    places = {name: [row["id"] for row in found] for name, found in rows.items()}
    places["probe_of_id"] = places["stratify_judge_id"] = places["rater_id"]
    return [
        {
            k: places[k].index(v) if k in places and v else v
            for k, v in row.items()
            if k not in LOCAL
        }
        for found in rows.values()
        for row in found
    ]


@pytest.mark.parametrize("flags", [[], ["--json"], ["--format", "jsonl"]], ids=str)
def test_export_then_import_into_an_empty_site_gives_the_same_study(assay, study, tmp_path, flags):
    before, exported = portrait(study), assay("export", "s", *flags).out
    (path := tmp_path / "study").write_text(exported, encoding="utf-8", newline="")
    assert "nothing was new" in assay("import", "s", path).out
    study.delete()

    assert assay("import", "s", path).status == 0
    assert portrait(Study.objects.get()) == before
    assert assay("export", "s", *flags).out == exported
    assert "nothing was new" in assay("import", "s", path).out
    assert portrait(Study.objects.get()) == before


def test_the_data_hash_of_a_report_survives(bring, study):
    bring("".join(export(study)), study="copy")
    assert arrays.load(Study.objects.get(name="copy")).hash == arrays.load(study).hash


def test_no_field_is_forgotten():
    """A new field belongs in `CARRIED`, in a column of the export, or in `LOCAL`."""
    columns = {"key", "group", "system", "system_b", "text", "text_b", "input", "context", "code"}
    columns |= {
        "language",
        "probability",
        "name",
        "pack_id",
        "rubric_id",
        "probe_of_id",
        "rating_id",
    }
    columns |= {"stratify_judge_id"}
    for model, carried in description.CARRIED.items():
        fields = {field.attname for field in model._meta.concrete_fields}
        assert fields - {*carried} - columns - LOCAL == set()


def test_an_export_is_a_ratings_file_whose_cells_stay_text(study):
    rows = list(csv.DictReader(io.StringIO("".join(export(study)), newline="")))
    assert [row["value"] for row in rows] == [
        "2",
        "N/A",
        "'=x",
        "1",
        "fail",
        "-1.234",
        "",
        "pass",
        "",
    ]
    risky = {cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))}
    assert risky == {"-1.234"}


def test_an_old_export_does_not_undo_a_later_change_of_mind(bring, study):
    exported = "".join(export(study))
    rating = Rating.objects.get(comment="-")
    Rating.objects.filter(pk=rating.pk).update(value=1, created=rating.created.replace(year=2999))
    assert bring(exported).changed_ratings == 0


def test_a_study_with_no_items_comes_back(bring, study):
    Item.objects.all().delete()
    bring("".join(export(study)), study="copy")
    assert Rater.objects.filter(study__name="copy").count() == 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("part 2 of", "part 3 of", "changed or cut short"),
        ('""seed"": 7', '""seed"": ""x""', "changed or cut short"),
        ('""version"": 1};', '""version"": 2};', "later release"),
    ],
)
def test_a_damaged_description_is_refused(bring, study, old, new, message):
    with pytest.raises(InputError, match=message):
        bring("".join(export(study)).replace(old, new), study="copy")


def test_a_file_is_written_whole_or_refused(assay, study, tmp_path):
    assert assay("export", "s", "-o", tmp_path / "s.csv").status == 0
    assert (tmp_path / "s.csv").read_bytes().decode() == "".join(export(study))
    assert assay("export", "s", "-o", tmp_path / "no" / "s.csv").status == 2
    assert "No study is named" in assay("export", "other").err


def test_the_download_imports_as_the_same_study(viewer, bring, study):
    response = viewer.get(f"/studies/{study.pk}/export/")
    assert response["Content-Disposition"] == 'attachment; filename="s.csv"'
    bring(b"".join(response.streaming_content).decode(), study="copy")
    assert portrait(Study.objects.get(name="copy"))[1:] == portrait(study)[1:]
