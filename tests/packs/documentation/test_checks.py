import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import InputError
from assay.results import CannotCheck
from packs.documentation import checks
from packs.documentation.checks import MetricResult, run_checks
from packs.documentation.contexts import snippet_context
from packs.documentation.highlights import faults, marked

CODE = """
import requests

def fetch_page(url, max_tries=3):
    for attempt in range(max_tries):
        response = requests.get(url)
        if response.status_code == 200:
            return response.text
    raise PageError(url)
"""
CONTEXT = snippet_context(CODE)
STYLES = {
    "google": """\
Download a page.

Args:
    url (str): Where it is.
    max_tries: How often
        to ask.

Returns:
    The text.

Raises:
    PageError: If every try fails.""",
    "flattened": """\
Download a page.

Parameters:
- url (str): Where it is.
- max_tries: How often.

Returns: The text.
Raises: PageError""",
    "numpy": """\
Download a page.

Parameters
----------
url : str
    Where it is.
max_tries : int, optional
    How often.

Returns
-------
page_text : str

Raises
------
PageError
    If every try fails.""",
    "sphinx": """\
Download a page.

:param str url: Where it is.
:param max_tries: How often.
:type max_tries: int
:returns: The text.
:raises PageError: If every try fails.""",
    "javadoc": """\
/**
 * Download a page.
 *
 * @param url where it is
 * @param max_tries how often
 * @return the {@code text}
 * @throws PageError if every try fails
 * @author Some_One
 */""",
    "joined": "Download a page. @param url where it is @param max_tries how often "
    "@return the text @throws PageError if every try fails",
    "jsdoc": """\
Download a page.
@param {string} url - Where it is.
@param {number} [max_tries=3] How often.
@returns {string} The text.
@throws {PageError} If every try fails.""",
    "markdown": """\
# `fetch_page`

Download a page.

## Parameters

- **`url`** (`str`) – Where it is.
- `max_tries`: How often.

**Returns**

The text.

### Errors

`PageError` if every try fails.""",
    "table": """\
Download a page.

## Parameters

| name | meaning |
|---|---|
| `url` | Where it is |
| max_tries | How often |

## Returns
The text.

## Raises
`PageError`""",
    "prose": """\
// Download the page at url and return its text, asking up to max_tries times.
// It raises PageError if every try fails.""",
}


def check(name, document, context=CONTEXT):
    return run_checks(document, context, [name])[name]


def unknown(document, context=CONTEXT):
    return check("integrity", document, context).names("unknown_name")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_complete_document_is_perfect_in_every_style(style, line_end):
    results = run_checks(STYLES[style].replace("\n", line_end), CONTEXT)
    for name in ("integrity", "coverage", "structure", "readability"):
        assert results[name].value == 1, results[name]


@pytest.mark.parametrize("style", STYLES)
def test_a_renamed_parameter_is_marked_in_the_document_and_the_source(style):
    document = STYLES[style].replace("max_tries", "retry_limit")
    results = run_checks(document, CONTEXT)
    assert {document[e.start : e.end] for e in faults(results, "document")} == {"retry_limit"}
    assert [CONTEXT.symbol.source[e.start : e.end] for e in faults(results, "source")] == [
        "max_tries"
    ]
    assert results["integrity"].value < 0.9
    assert results["coverage"].value == 0.5


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Uses `backoff`.", "backoff"),
        ("Uses retry_policy.", "retry_policy"),
        ("Uses 'retry_policy'.", "retry_policy"),
        ("Raises RetryError.", "RetryError"),
        ("Suits helpers such as `fetch_all`.", "fetch_all"),
        ("Calls throttle().", "throttle"),
        ("Calls :func:`~parse_html`.", "parse_html"),
        ("Calls {@link Pages#parseHtml(String) this}.", "Pages#parseHtml"),
        ("Reads `response.body_text`.", "response.body_text"),
        ("Calls `os.path.squash`.", "os.path.squash"),
        ("Stops at `MAX_DEPTH + 1`.", "MAX_DEPTH"),
        ("\n\nArgs:\n    timeout: Seconds.", "timeout"),
        ("\n\n```python\nfetch_pages(home)\n```", "fetch_pages"),
        ("\n\n>>> fetch_pages(home)\n'some_text'", "fetch_pages"),
    ],
)
def test_an_invented_name_is_found(words, name):
    assert unknown(f"Download a page. {words}") == [name]


@pytest.mark.parametrize(
    "words",
    [
        "Gives `None`, a `dict` or a `ValueError`, as `os.path.join` and str.splitlines() do.",
        "Works with PostgreSQL, JavaScript and URLs, e.g. on macOS, says McDonald.",
        "See https://example.com/some_page, setup_notes.txt or write to a_b@example.com.",
        "Solves :math:`x_{long_name}` for `x_i`, `n` and $some_sum$.",
        "Takes a key such as 'user_id', or `my_key`.",
        "Counts PageErrors, and takes one or more page(s).",
        "\n\n>>> home_page = fetch_page(home_url)\n>>> home_page.count_words()\n\n"
        "Now `home_page` is set.",
    ],
)
def test_what_is_no_claim_about_the_code_costs_nothing(words):
    assert check("integrity", f"Download a page. {words}").value == 1


def test_a_member_of_an_outside_library_cannot_be_checked():
    result = check("integrity", "Uses `requests.Session`.")
    assert (result.value, result.names("unchecked_name")) == (1, ["requests.Session"])


def test_one_invented_name_rejects_however_many_real_ones_surround_it():
    names = [f"name_of_{word}" for word in sorted(sys.stdlib_module_names)[-50:]]
    context = snippet_context(f"def f({', '.join(names)}): ...")
    assert check("integrity", f"Takes {', '.join(names)} and odd_one.", context).value == 0.85


@pytest.mark.parametrize(
    ("code", "real"),
    [
        (
            "int f(int n) { return n; }",
            "a `NullPointerException`, `hashCode()` or `java.util.ArrayList`",
        ),
        ("func F(n int) int { return n }", "`nil`, `io.EOF` or `strings.TrimSpace`"),
        ("function f(n) { return n; }", "`undefined`, a `RangeError` or `JSON.stringify`"),
    ],
)
def test_each_language_has_its_own_built_ins(code, real):
    assert unknown(f"Gives {real}, never a `KeyError`.", snippet_context(code)) == ["KeyError"]


def test_a_docstring_does_not_vouch_for_its_own_names():
    context = snippet_context('def f():\n    """Calls made_up."""')
    assert unknown(context.symbol.documentation, context) == ["made_up"]


def test_only_the_parts_that_apply_are_asked_for():
    result = check("structure", "Download a page.")
    assert (result.value, result.names("missing_section")) == (
        0.25,
        ["parameters", "returns", "errors"],
    )
    assert check("structure", "Ring the bell.", snippet_context("def ring(): print(1)")).value == 1
    assert check("structure", "Args:\n  url: Where.\nReturns:\n").names("missing_section") == [
        "summary",
        "returns",
        "errors",
    ]


def test_coverage_counts_members_and_is_not_fooled_by_an_article_or_an_example():
    context = snippet_context(
        "class Box:\n def __init__(self, a): ...\n def open_lid(self): ...\n def shut(self): ..."
    )
    result = check("coverage", "Makes a box. Use it to open lid.\n\n>>> Box(a).shut()", context)
    assert (result.names("missing_parameter"), result.names("missing_member")) == (["a"], ["shut"])


def test_readability_reads_the_prose_alone():
    plain = "Get the page and give back its text."
    dense = "Systematically orchestrates heterogeneous communication infrastructure, " * 8
    code = "\n\n```\ninternationalisation.configuration(organisational_responsibility)\n```"
    assert check("readability", plain + code) == check("readability", plain)
    assert (check("readability", plain).value, check("readability", dense).value) == (1, 0)


def test_adequacy_prefers_a_text_that_says_what_the_code_does():
    told = (
        "Requests the url until the response has status code 200, and gives the text of the page."
    )
    for name in ("behaviour", "explanation"):
        assert check(name, told).value > check(name, "Fetches a page.").value + 0.25
    assert check("focus", told).value == 1
    assert check("focus", f"{told} Thank you all for reading.").value == 0.5
    assert check("focus", f"{told} " * 5).value < 0.3


@pytest.mark.parametrize("document", ["", " \n", '""""""', "/** */", "...", "Args:\n\nReturns:"])
def test_an_empty_document_scores_nothing(document):
    assert checks.is_empty(document)
    assert {result.value for result in run_checks(document, CONTEXT).values()} == {0}


PIECES = [
    *"`\n \t*_#|:.(){}[]<>@'\"$\\-/é\r",
    "Args:",
    "@param",
    ":param ",
    ">>>",
    "```",
    "a_b",
    ".. x::",
    "---",
    "<pre>",
    "url",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_gives_values_and_spans_that_point_at_their_names(document):
    for result in run_checks(document, CONTEXT).values():
        assert MetricResult.from_json(result.as_json()) == result
        for each in result.evidence:
            assert each.where != "document" or each.name in ("", document[each.start : each.end])


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 200,000"):
        run_checks("a" * 200_001, CONTEXT)


def test_marking_keeps_markup_as_text():
    document = "<script>`odd_one`</script>"
    html = marked(document, faults(run_checks(document, CONTEXT), "document"))
    assert "&lt;script&gt;`<mark" in html and ">odd_one</mark>`&lt;/script&gt;" in html


def test_another_package_adds_checks_and_its_faults_are_not_the_documents(tmp_path, monkeypatch):
    (tmp_path / "house_style.py").write_text(
        "from packs.documentation.checks import MetricResult\n"
        "def score(text, context): return MetricResult(float(context.symbol.name in text))\n"
        "def wild(document, context): return MetricResult(7)\n"
    )
    (info := tmp_path / "house_style-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: house-style\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[assay.checks]\nnamed = house_style\nwild = house_style:wild\nintegrity = house_style:wild"
    )
    monkeypatch.syspath_prepend(tmp_path)
    checks.installed_checks.cache_clear()
    try:
        results = run_checks("fetch_page downloads.", CONTEXT)
    finally:
        checks.installed_checks.cache_clear()
    assert results["named"].value == results["integrity"].value == 1
    assert isinstance(results["wild"], CannotCheck) and "between 0 and 1" in results["wild"].reason
