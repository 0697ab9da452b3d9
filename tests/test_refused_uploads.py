"""Every upload that is refused lists all the faults that can be known, and invents none."""

import random

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile

from assay.errors import MORE_FAULTS, Faults, InputError
from assay_site.input_errors import without_flags
from calibration.models import Monitor
from packs import starters
from packs.archive import to_zip
from packs.loader import load_pack, pack_of_upload, packs_of_upload
from packs.models import PackVersion
from packs.store import store
from packs.tree import File, nested
from rating.import_export.choices import Choices
from rating.import_export.plan import make_plan
from rating.import_export.roles import advice
from rating.import_export.sources import Source, read_sources
from rating.models import Study
from tests.environment import ROOT
from tests.forms import form_with
from tests.packs.making import dataset_with_ids

RATED = "".join(f"{n},ann,{n % 2 + 4}\n" for n in range(20))  # Rows 2 to 21
LABELS = "".join(f"{n},pass,{'pass' if n % 2 else 'fail'}\n" for n in range(40))  # To row 41
CASES = "id,question,answer\n1,One?,1\n2,Two?,2\n"
IMPORT, RESULTS = "/studies/import/", "/studies/import/?for=comparison"

#: The page, its files by field, and the start of each fault that it must list, after a file's name.
UPLOADS = {
    "ratings": (
        IMPORT,
        {"ratings": f"item,rater,value\n{RATED}20,ann,44\n,,fuor\n,ann,4\n0,ann,5\n1,ann,4,4\n"},
        [
            'row 22, column "value": "44" lies far',
            'row 23, column "item": it is empty or a placeholder. Fill it in or delete the row. '
            "Also in row 24.",
            'row 23, column "rater": it is empty',
            'row 23, column "value": "fuor" is not a number',
            'row 25, column "value": "ann" gives item "0"',
            "row 26, column 4",
        ],
    ),
    "ratings with no item": (
        IMPORT,
        {"ratings": f"story,rater,value,rated_at\n{RATED}20,ann,fuor,soon\n21,ann,4,later\n"},
        ['has no column "item"', '"fuor" is not', '"soon" is not a time', '"later" is not a time'],
    ),
    "ratings with no rater and two values": (
        IMPORT,
        {"ratings": "item,value,value,seconds\n1,4,5,-1\n1,5,4,x\n"},
        ["compete for the role", 'has no column "rater"', "-1 is not a duration", '"x" is not'],
    ),
    "ratings and their items": (
        IMPORT,
        {"ratings": f"item,rater,value\n{RATED}0,ann,x\n", "items": "item,text\n0,A\n0,B\n1,C,D\n"},
        ['"x" is not a number', 'item "0" has "B" here', '"D" lies beyond'],
    ),
    "a judge and labels": (
        "/studies/import/?for=audit",
        {"ratings": f"item,judge,human\n{LABELS},pass,pas\n41,fail,7\n"},
        ['row 42, column "item"', '"pas" looks like a slip', '"7" is neither'],
    ),
    "results": (
        RESULTS,
        {"ratings": "item,system,value,cost\n1,a,1,1\n1,b,0,1\n2,a,1,\n2,,x,-1\n,a,y,free\n"},
        ['"system": it is', '"item": it is', '"x" is not', '"y" is not', "negative", '"free"'],
    ),
    "results with no system": (
        RESULTS,
        {"ratings": "item,value\n1,pass\n2,fail\n3,maybe\n,pass\n"},
        ['has no column "system"', '"maybe" is not', 'row 5, column "item"'],
    ),
    "a column for each system": (
        RESULTS,
        {"ratings": "item,old,new,best\n1,pass,fail,1\n2,pass,pass,0\n3,pss,fial,1\n"},
        ['"pss" is not', '"fial" is not'],
    ),
    "votes": (
        RESULTS,
        {"ratings": "system,system_b,winner\n" + "x,y,x\nx,y,y\n" * 9 + "x,y,z\nx,,x\nx,y,7\n"},
        ['row 20, column "winner"', 'row 21, column "system_b"', '"7" is not a vote'],
    ),
    "JSON Lines": (
        RESULTS,
        {"ratings": '{"item":1,"system":"a"\n{"item":2,"system":"a"}\n{item}\n7\n'},
        ["line 1, column 23", "line 3, column 2", 'line 4: "7"', 'has no column "value"'],
    ),
    "cases": (
        "/packs/+table/",
        {"table": 'question,answer\nOne?,1\nTwo, or so?,2\nThree?,3,0\n"Four?,4\n', "name": "sums"},
        ["row 3, column 3", "row 4, column 3", "row 5: a cell opens", "already a pack named"],
    ),
    "cases in place of others": (
        "/packs/sums/table/",
        {"table": "id,query,result\n1,One?,1\n1,Two?,2\n,Three?,3\n4,Four?,4,0\n"},
        [
            *("The prompt names {{question}}, but table.csv", 'has no column "answer"'),
            *('row 3, column "id"', 'row 4, column "id"', "row 5, column 4"),
        ],
    ),
    "drift": (
        "send",
        {
            "scores": "value,n,sd\n0.5,10,1\nlow,-1,-2\n0.4,9,1,1\n0.3,9,1\n",
            "golden": "run,value,date\nb,1,soon\n,2,2024-01-01\nc,3,later\n",
        },
        [
            *('has no column "run"', '"low" is not', "it is -1", "it is -2", "row 4, column 4"),
            *('row 3, column "run"', "'soon' is no date", "'later' is no date"),
        ],
    ),
    "outputs": (
        "/packs/sums/run/",
        {"outputs": "id,system,said\n1,a,1\n8,,2\n9,a,3\n"},
        ["needs a column of outputs", '"system": it is empty', 'no case "8"', 'no case "9"'],
    ),
}


def sums(table=CASES):
    return dataset_with_ids(table)


def files_of(sent):
    return {
        field: SimpleUploadedFile(f"{field}.csv", text.encode()) if "\n" in text else text
        for field, text in sent.items()
    }


def faults_on(page):
    listed = "p.notice.bad, ul.notice.bad li, .errorlist li"
    return [each.text for each in BeautifulSoup(page.text, "html.parser").select(listed)]


def assert_same(faults, wanted):
    assert [sum(words in fault for fault in faults) for words in wanted] == [1] * len(wanted), (
        faults
    )
    assert len(faults) == len(wanted), faults


@pytest.mark.parametrize("case", UPLOADS)
def test_a_page_lists_every_fault_and_names_no_flag(admin, case):
    path, sent, wanted = UPLOADS[case]
    store(sums())
    if path == "send":
        monitor = Monitor.objects.create(name="m", kind=Monitor.Kind.SENT)
        path = f"{monitor.get_absolute_url()}send/"
    data = {"name": "s", "action": "run", "n": 1} | files_of(sent)
    if "outputs" in sent:
        page = form_with(admin.get(path), "Save only").press("Run all 2", **data)
    else:
        page = admin.post(path, data, follow=True)
    assert_same(faults := faults_on(page), wanted)
    assert "--" not in "".join(faults)
    assert (Study.objects.count(), PackVersion.objects.count()) == (0, 1)


@pytest.mark.parametrize(
    ("command", "case"),
    [("import s", "ratings"), ("import s", "ratings with no item"), ("compare", "results")],
)
def test_a_command_lists_the_same(db, assay, tmp_path, command, case):
    _, sent, wanted = UPLOADS[case]
    (path := tmp_path / "ratings.csv").write_text(sent["ratings"])
    assert_same(assay(*command.split(), path, "--json").json["error"].splitlines(), wanted)
    assert not Study.objects.exists()


def test_one_column_of_many_faults_hides_no_other(maintainer):
    text = "item,system,value,cost\n" + "".join(f"{n},a,word{n},1\n" for n in range(50)) + "x,a,,-1"
    faults = faults_on(maintainer.post(RESULTS, files_of({"ratings": text}), follow=True))
    assert "negative" in faults[-2] and faults[-1] == MORE_FAULTS


@pytest.mark.parametrize("door", ["folder", "zip", "zip of packs"])
@pytest.mark.parametrize(
    ("toml", "wanted"),
    [
        (
            'name = "p"\nkeep = 1\n[task]\nentrypoint = "no.py"\n'
            "[budget]\nmax_turns = 0\nmax_tokens = 9\nwall_seconds = 9\n",
            ["keep is 1", "version is missing", "max_turns is 0", "'no.py'"],
        ),
        ("name = ", ["not valid TOML"]),
    ],
)
def test_a_pack_lists_the_faults_of_its_settings_and_files(tmp_path, door, toml, wanted):
    changed = {"pack.toml": toml, "brief.md": " ", "check.py": "def ("}
    files = dict(starters.example("p")) | {n: File(text.encode()) for n, text in changed.items()}
    for name, file in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_bytes(file.content)
    with pytest.raises(InputError) as refusal:
        if door == "folder":
            load_pack(tmp_path)
        elif door == "zip":
            pack_of_upload(to_zip(files))
        else:
            packs_of_upload(to_zip(nested(files, "a") | nested(starters.example("q"), "b")))
    assert_same(refusal.value.faults, [*wanted, "brief.md is empty", "check.py, line 1"])


def test_reading_on_past_faults_never_crashes(db):
    """Real layouts, with cells and headers spoilt at random."""
    chance, refused = random.Random(0), 0
    layouts = (ROOT / "tests/rating/import_export/files/layouts").glob("*.csv")
    for path in sorted([*layouts, *(ROOT / "static/samples").glob("*.csv")]) * 2:
        rows = [line.split(b",") for line in path.read_bytes().splitlines()[:12]]
        for _ in range(5):
            row = chance.choice([rows[0], *rows])
            row[chance.randrange(len(row))] = chance.choice(
                [b"", b"", b"x", b"-1", b"a,b", b'"1,234"', b"y" * 20, *rows[0]]
            )
        source = Source(path.name, b"\n".join(map(b",".join, rows)), holds_ratings=True)
        choices = Choices(goal=chance.choice(["", "audit", "comparison"]))
        try:
            with Faults() as faults:
                make_plan("s", read_sources([source], choices, faults))
        except InputError as error:
            assert error.faults
            refused += 1
    assert refused > 10


def test_a_table_replaced_meanwhile_is_not_replaced_unseen(admin):
    store(sums())
    form = form_with(admin.get("/packs/sums/table/"), "Upload")
    theirs = store(sums(f"{CASES}3,Three?,3\n"))
    mine = {"table": f"{CASES}4,Four?,4\n"}
    again = form.press(**files_of(mine))
    assert "the table is now “3 cases" in again.text
    assert PackVersion.objects.latest("pk") == theirs
    assert form_with(again, "Upload").press(**files_of(mine)).status_code == 302


def test_a_graders_fault_is_said_on_its_field(admin):
    store(sums())
    form = form_with(admin.get("/packs/sums/run/"), "Save only")
    faults = faults_on(form.press("Save only", **{"grader1-expected": ""}))
    assert faults[1:] == ["This must be the name of the column of right answers."]


@pytest.mark.parametrize("column", ["plain", "cost (usd)", "it's"])
def test_a_page_leaves_out_an_aside_on_flags_and_nothing_else(column):
    said = without_flags(f"Give it (a) the role {advice(column, 'text')}. Run `x --y` (-- sic).")
    assert said == "Give it (a) the role “Output”. Run `x --y` (-- sic)."
