"""An example is no excuse for an invented name, and a sample value is not one."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from packs.documentation.checkouts import read_checkout
from packs.documentation.checks import run_checks
from packs.documentation.contexts import file_context, snippet_context
from packs.pack import builtin_folder
from tests.assay.stats.simulated import seeded

CORPUS = Path(builtin_folder("library-docs"), "corpus")
CONTEXTS = {
    context.symbol.name: context
    for folder in CORPUS.iterdir()
    if folder.is_dir()
    for context in read_checkout(folder).contexts()
}
LATE_FEE = """\
from datetime import date


def late_fee(due: date, returned: date) -> int:
    return max((returned - due).days, 0) * 20
"""
INVENTED = """\
## `late_fee`

Returns the fee in pence for a book that was `due` on one day and `returned` on another.
Raises `OverdueError` if the book is a year late. Pass `grace_days` to skip days.

```python
from loans import late_fee, waive_fee
try:
    fee = late_fee(due, returned, grace_days=3)
except OverdueError:
    waive_fee(due)
```
"""


def unknown(document, context):
    result = run_checks(document, context, ["integrity"])["integrity"]
    assert (result.value < 0.9) == bool(result.names("unknown_name"))
    return {name.rpartition(".")[2] for name in result.names("unknown_name")}


def fenced(code):
    return f"Does its work.\n\n```\n{code}\n```"


def test_a_file_a_snippet_and_a_checkout_find_the_same_invented_names(write):
    folder = write({"loans.py": LATE_FEE})
    in_checkout = [c for c in read_checkout(folder).contexts() if c.symbol.name == "late_fee"]
    alone = [file_context(folder / "loans.py", "late_fee"), snippet_context(LATE_FEE)]
    for context in in_checkout + alone:
        assert unknown(INVENTED, context) == {"OverdueError", "grace_days", "waive_fee"}


@pytest.mark.parametrize(
    ("symbol", "code", "name"),
    [
        ("late_fee", "from loans import (\n    late_fee,\n    waive as skip,\n)", "waive"),
        ("late_fee", "import loans\nloans.waive(due)", "waive"),
        ("late_fee", "import loans as lib\nprint(lib.DAILY_RATE)", "DAILY_RATE"),
        ("late_fee", "late_fee(\n    due,\n    date(2020, 1, 2),\n    grace=3,\n)", "grace"),
        ("late_fee", "late_fee(due, returned, days=3)", "days"),
        ("late_fee", ">>> loans.late_fee(due, returned,\n...     grace=3)", "grace"),
        ("late_fee", "late_fee(due_date(start, holidays=[]), now)", "holidays"),
        ("late_fee", "def late_fee(due: date, returned: date, grace: int = 0) -> int:", "grace"),
        ("late_fee", "late_fee(due, returned, grace) -> int", "grace"),
        ("late_fee", "fee = late_fee(due, returned)\nfee.in_pounds()", "in_pounds"),
        ("late_fee", "try:\n    pass\nexcept (ValueError, TooLate) as error:\n    pass", "TooLate"),
        ("Shelf", "books = Shelf({})\nbooks.reserve('Emma')", "reserve"),
        ("Shelf", "books = Shelf({})\nprint(books.free_copies)", "free_copies"),
        ("Shelf", "Shelf({}).reserve('Emma')", "reserve"),
        ("Shelf", "with Shelf({}) as books:\n    books.reserve('Emma')", "reserve"),
        ("Shelf", "Shelf({}, branch='north')", "branch"),
        ("Shelf", "Shelf.from_csv('a.csv')", "from_csv"),
        ("Shelf", "class Shelf:\n    def reserve(self, title): ...", "reserve"),
        ("Shelf", "class Shelf:\n    def __init__(self, copies, branch): ...", "branch"),
        ("Shelf.lend", "shelf.lend('Emma', days=3)", "days"),
        ("Shelf.lend", "shelf.reserve('Emma')", "reserve"),
        ("slugify", "import { slugify, unslug } from './text';", "unslug"),
        ("slugify", "const { slugify, unslug } = require('text');", "unslug"),
        ("slugify", "import * as text from './text';\ntext.unslug('a');", "unslug"),
        ("slugify", "function slugify(title: string, maxWords?: number): string", "maxWords"),
        ("slugify", "slugify('A b', { maxWords: 2 });", "maxWords"),
        ("Isbn.checkDigit", "import catalogue.IsbnParser;", "IsbnParser"),
        ("Isbn.checkDigit", "Isbn.withHyphens(code);", "withHyphens"),
        ("Isbn.checkDigit", "public static int checkDigit(String digits, int base10)", "base10"),
        ("Isbn.checkDigit", "try { } catch (BadIsbnException e) { }", "BadIsbnException"),
        ("New", "b, err := bucket.New(5, 1)\nb.TakeAll()", "TakeAll"),
        ("Bucket.Take", "b, _ := New(5, 1)\nb.TakeAll()", "TakeAll"),
        ("Bucket", "b := &Bucket{Burst: 5}", "Burst"),
        ("Bucket.Take", "func (b *Bucket) Take(count float64, patient bool) bool", "patient"),
    ],
)
def test_an_invented_name_is_found_in_an_example(symbol, code, name):
    assert unknown(fenced(code), CONTEXTS[symbol]) == {name}
    assert unknown(f"See `{name}`. {fenced(code)}", CONTEXTS[symbol]) == {name}


def test_a_signature_in_a_sentence_is_checked():
    assert unknown("Call `late_fee(due, returned, grace=3)`.", CONTEXTS["late_fee"]) == {"grace"}


@pytest.mark.parametrize(
    ("symbol", "code"),
    [
        ("late_fee", "from loans import late_fee\nowed_now = late_fee(due=a, returned=b, cap=5)"),
        ("late_fee", "from freezegun import freeze_time\nfreeze_time('2020', tz_offset=1)"),
        ("late_fee", "import pandas as pd\nrows = pd.read_csv(path, index_col=0)\nrows.iterrows()"),
        ("late_fee", "def charge_member(loan_id, dry_run=False):\n    late_fee(a, b)"),
        ("late_fee", "due = date(year=2020, month=1, day=2)\nprint(due.isoformat(), end='')"),
        ("late_fee", "fee = late_fee(loan.due_on, today)  # grace_days=3\nfee.bit_length()"),
        ("late_fee", "def late_fee(due: date, returned: date, pence_per_day=15, cap=600) -> int:"),
        ("Shelf", "books = Shelf(copies={'a_b': 1})\nbooks.lend(title='a_b')\nlog.record(books)"),
        ("Shelf", "class Branch(Shelf):\n    def open_late(self): ...\nBranch({}).open_late()"),
        ("Shelf.lend", "shelf = Shelf({})\nlibrary.lend(book, to_member=1)\nshelf.take_back('a')"),
        ("slugify", "import { slugify } from './text';\nslugify('Café').toUpperCase();"),
        ("slugify", "import { useMemo } from 'react';\nuseMemo(() => slugify(post.headline));"),
        ("Isbn.checkDigit", "import org.junit.Test;\nSystem.out.println(Isbn.checkDigit(code));"),
        ("New", "b, err := bucket.New(5, 1)\nif b.Take(1, time.Now()) { fmt.Println(err) }"),
    ],
)
def test_an_honest_example_costs_nothing(symbol, code):
    assert unknown(fenced(code), CONTEXTS[symbol]) == set()


@pytest.mark.parametrize(
    "words",
    [
        "`Café` becomes `cafe`.",
        "Give it a customer such as `Acme` or `McDonald`.",
        "With `_` between words, `Hello World` ends up as `hello_world`.",
        "| in | out |\n|---|---|\n| `Crème` | `creme` |",
        ">>> slugify(day)\n'Feiertag'\n\nNo `Feiertag` is changed.",
        "A loan never ends on a `Sunday`.",
        "It turns `Hello` into `hello`.",
        "Takes a title such as `Emma` or `Dune`.",
        "If the title is `Middlemarch`, it is kept.",
        "Drops the accents of {@code Zürich} and <code>naïve</code>.",
        "Keeps `well_known` whole.\n\n```js\nslugify('well_known')\n```",
    ],
)
def test_a_sample_value_is_no_invented_name(words):
    assert unknown(words, CONTEXTS["slugify"]) == set()


@pytest.mark.parametrize(
    "words",
    [
        "Returns a `Permalink`.",
        "The work is done in `Slugger`.",
        "Suits helpers such as `deburr`.",
        "Takes options, e.g. `lowercase`.",
        "For example, the `Permalink` class uses it.",
        "For example, call `deburr` first.",
    ],
)
def test_a_plain_word_that_names_code_is_still_checked(words):
    assert len(unknown(words, CONTEXTS["slugify"])) == 1


USES = [
    "from loans import {}",
    "late_fee(due, returned, {}=1)",
    "late_fee(due, returned, {})",
    "print({})",
    "loans.{}()",
    "Shelf(copies).{}()",
    "def late_fee(due, returned, {}): ...",
    "# {}",
]


@seeded
@given(st.from_regex(r"[g-k]{4}_[g-k]{4}", fullmatch=True), st.lists(st.sampled_from(USES)))
def test_using_a_name_in_examples_never_clears_it(name, uses):
    example = fenced("\n".join(use.format(name) for use in uses))
    assert unknown(f"Pass `{name}`. {example}", CONTEXTS["late_fee"]) == {name}


@pytest.mark.parametrize(
    ("honest", "invented"),
    [
        ("It is `20 * late_days`, where `late_days` is how late it is.", "If `late_days` is 0."),
        ("In C:\n\n```c\nint fee(int day_count);\n```\n\nSee `day_count`.", "See `day_count`."),
        ("If you have a loan `old_loan`, pass its dates.", "It reads `old_loan`."),
        ("It is like Koha's `calc_fine`.", "It is like its `calc_fine`."),
        ("The rule is known as FlatRate.", "The rule is in FlatRate."),
        ("It follows the FlatRate Fines Policy.", "It raises FlatError When Books are late."),
    ],
)
def test_a_name_that_the_document_places_outside_the_code_is_no_claim(honest, invented):
    context = snippet_context(LATE_FEE)
    assert not unknown(honest, context)
    assert len(unknown(invented, context)) == 1
