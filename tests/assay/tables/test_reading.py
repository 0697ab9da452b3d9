import io
import json
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.tables import MAX_BYTES, TableError, csv_lines, read_table

CLEAN = "item,rater,value\n1,José,4.5\n2,José,3\n2,Bo,\n"
RECORDS = [
    {"item": 1, "rater": "José", "value": 4.5},
    {"item": 2, "rater": "José", "value": 3.0},
    {"item": 2, "rater": "Bo", "value": None},
]
COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}
GRID = [list(COLUMNS), *(list(record.values()) for record in RECORDS)]


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_table(data, "f.csv", **{"expect": ["item", "rater", "value"], **options})


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal comma": CLEAN.replace("4.5", '"4,5"'),
    "title": "Ratings, March\n\nExported by,me\n" + CLEAN,
    "padded title": "Ratings,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "spaces": ' Item , RATER ,Value \n 1.0 , "José" , 4.5\n2,José ,3.0\n2, Bo, n/a\n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "short row": CLEAN.replace("Bo,", "Bo"),
    "total": CLEAN + "Total,,7.5\n",
    "average": CLEAN + "Average,,3.8\n",
    "joined files": CLEAN.replace("2,Bo", "item,rater,value\n2,Bo"),
    "fence": f"```csv\n{CLEAN}```\n",
    "markdown": "| item | rater | value |\n|---|---|---|\n|1|José|4.5|\n|2|José|3|\n|2|Bo|-|\n",
    "records": json.dumps(RECORDS, indent=1),
    "wrapped records": json.dumps({"version": 1, "ratings": RECORDS}),
    "columns": json.dumps(COLUMNS),
    "pandas": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
    "pandas index": json.dumps(dict(enumerate(RECORDS))),
    "pandas split": json.dumps({"columns": GRID[0], "index": [0, 1, 2], "data": GRID[1:]}),
    "json rows": json.dumps(GRID),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "xlsx": workbook(Sheet=GRID),
    "xlsx merged": workbook("C3:C4", Data=[[], *([None, *row] for row in GRID)]),
    "xlsx with title": workbook(Notes=[["Read me"]], Data=[["Ratings"], [], *GRID]),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_is_the_same_however_it_was_saved(way):
    table = read(SAVED_AS[way])
    assert table.column("item").keys() == ["1", "2", "2"]
    assert table.column("rater").keys() == ["José", "José", "Bo"]
    assert table.column("value").values() == [4.5, 3, None]


def test_no_encoding_is_named_for_plain_text_with_colour_codes():
    assert read(CLEAN.replace("é", "e") + "3,Bo,4\n" * 60 + "4,\x1b[32mBo,4\n").notes == []


def test_the_header_is_found_under_a_title_without_expected_names():
    assert read("Results\nBy,me\n\na,b,c\n1,2,3\n4,5,6\n", expect=[]).headers == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("item,rater,value\n", "no rows"),
        ("item,rater,value\n1,a,4,5\n2,a,3,5\n", 'row 2, column 4: "5" lies beyond'),
        ('item,rater,value\n1,a,4\n2,"a,3\n3,a,1\n', "row 3: a cell opens with a quote"),
        ('[{"item": 1},\n{"item": }]', "line 2, column 10: this is not valid JSON"),
        ('{"item": 1}\n7\n', 'line 2: "7" is not an object'),
        ('{"item": [1, 2], "value": [1]}', "cannot be lined up"),
        ("[" * 100_000, "nested too deeply"),
        (b"%PDF-1.7\n", "not a table"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (workbook(Ann=GRID, Bo=GRID), '"Ann", "Bo" have the same columns'),
        ("item,text\n1," + "x" * 5_000_001, "longer than the limit"),
        (",".join(["a"] * 2001) + "\n1", "limit of 2,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_place_and_the_cause(content, message):
    with pytest.raises(TableError, match=message):
        read(content)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(TableError, match="limit of 256 MB"):
        read_table(path)


def test_a_stray_cell_far_out_on_a_sheet_is_refused_before_it_is_allocated():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = "item", "x"
    book.save(saved := io.BytesIO())
    with pytest.raises(TableError, match="cells"):
        read(saved.getvalue())


def test_a_named_sheet_is_read_with_its_row_numbers():
    data = workbook(Ann=GRID, Bo=[[], [], ["item", "value"], [date(2024, 3, 1), "x"]])
    table = read(data, sheet="bo")
    assert table.column("item").keys() == ["2024-03-01"]
    with pytest.raises(TableError, match='row 4, column "value"'):
        table.column("value").numbers()


def test_a_missing_or_doubled_column_is_named():
    table = read("item,value,value\n1,2,3\n")
    with pytest.raises(TableError, match=r'no column "rater"\. Its columns are "item", "value"'):
        table.column("rater")
    with pytest.raises(TableError, match='2 columns called "value"'):
        table.find("value")


def test_a_last_item_called_sum_is_no_total():
    assert read("item,value\nmin,3\nsum,5\n").column("item").keys() == ["min", "sum"]


def test_long_and_indented_texts_are_kept_whole():
    text = '    say("a", "b")\n' * 12_000
    table = read('item,text\n1,"' + text.replace('"', '""') + '"\n2,  two\n')
    assert table.column("text").texts() == [text, "  two"]


def test_tab_separated_text_need_not_quote_its_quotes():
    assert read('item\ttext\n1\t"Hi" she said\n').column("text").texts() == ['"Hi" she said']


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    out = io.StringIO()
    out.writelines(csv_lines(["a", "b", "c", "d"], [["=1+1", " @x", "a;=2", -1.5]]))
    assert out.getvalue() == "a,b,c,d\n'=1+1,' @x,\"a;=2\",-1.5\n"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("'=-@\"\t\r\n ,;|aé", min_size=1), min_size=1))
def test_written_cells_read_back_unchanged(texts):
    out = io.StringIO()
    out.writelines(csv_lines(["item", "value"], enumerate(texts)))
    assert read(out.getvalue()).column("value").texts() == texts
