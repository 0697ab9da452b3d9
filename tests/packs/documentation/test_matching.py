from pathlib import Path

import pytest

from assay.errors import InputError
from packs.documentation.checkouts import read_checkout
from packs.documentation.checks import run_checks
from packs.documentation.matcher import changed_since, find_documents, markdown_files
from packs.documentation.sources import working_checkouts
from packs.loader import load_pack
from packs.pack import builtin_folder

CODE = {
    "src/cache.py": 'class Cache:\n    def get(self, key):\n        """\n        Look up `key`.\n\n'
    '        Uses `made_up`.\n        """\n    def put(self, key): ...\ndef cache(): ...',
    "src/store.py": "class Store:\n    def get(self, key): ...\ndef connect(url): ...",
    "src/Sum.java": "public class Sum { public int add(int a) {} "
    "public int add(long a, long b) {} }",
}


@pytest.fixture
def find(write, monkeypatch):
    def documents(files, under="docs"):
        monkeypatch.chdir(write(CODE | files))
        return find_documents([read_checkout(Path("src"))], Path(under))

    return documents


def places(documents):
    return [(m.context.symbol.key, f"{m.file}:{m.line}") for m in documents.matches]


def place_of_unknown_name(match):
    results = run_checks(match.text, match.context, ["integrity"])
    return [match.place(each) for each in results["integrity"].evidence]


def test_a_docstrings_fault_is_placed_on_its_line(find):
    documents = find({"src/bad.py": "\ndef f(:"}, under="src")
    assert places(documents) == [("cache.py::Cache.get", "src/cache.py:4")]
    assert place_of_unknown_name(documents.matches[0]) == [(Path("src/cache.py"), 6)]
    assert [(str(each.file), each.line) for each in documents.unmatched] == [("src/bad.py", 2)]


@pytest.mark.parametrize(
    ("path", "text", "key"),
    [
        ("connect.md", "Opens it.", "store.py::connect"),
        ("store.Store.get.md", "Gets it.", "store.py::Store.get"),
        ("store/get.md", "Gets it.", "store.py::Store.get"),
        ("Store/README.md", "Stores.", "store.py::Store"),
        ("any.md", "<!-- symbol: Cache.put -->\nPuts.", "cache.py::Cache.put"),
        ("any.md", "---\r\nsymbol: Cache.put\r\n---\r\nPuts.", "cache.py::Cache.put"),
        ("any.md", "# `def connect(url)`\nOpens it.\n## `put`\nMore.", "store.py::connect"),
        ("connect.md", "# connect\nOpens it.", "store.py::connect"),
        ("any.md", "## Sum#add(long a, long b)\nAdds.", "Sum.java::Sum.add(long, long)"),
    ],
)
def test_a_file_is_matched_by_marker_name_or_heading(find, path, text, key):
    assert places(find({f"docs/{path}": text})) == [(key, f"docs/{path}:1")]


def test_one_page_holds_many_symbols(find):
    page = (
        "# Reference\n\n## class Cache\nKeeps things.\n\n### `get(key)`\nGets.\n\n"
        "#### Returns\nA `made_up`.\n```\n# put\n```\n### put\nPuts.\n## connect\nOpens."
    )
    documents = find({"docs/api.md": page})
    assert places(documents) == [
        ("cache.py::Cache", "docs/api.md:3"),
        ("cache.py::Cache.get", "docs/api.md:6"),
        ("cache.py::Cache.put", "docs/api.md:14"),
        ("store.py::connect", "docs/api.md:16"),
    ]
    owner, get, *_ = documents.matches
    assert place_of_unknown_name(get) == [(Path("docs/api.md"), 10)]
    assert place_of_unknown_name(owner) == []
    assert run_checks(owner.text, owner.context)["coverage"].value == 1


def test_a_file_that_matches_nothing_or_too_much_says_so(find):
    documents = find({"docs/get.md": "Gets.", "docs/guide.md": "# Welcome"})
    ambiguous, stranger = (each.reason for each in documents.unmatched)
    assert not documents.matches
    assert "cache.py::Cache.get or store.py::Store.get" in ambiguous
    assert "No public symbol is called guide" in stranger


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("waive_fee.md", "Lets a reader off.", 1),
        ("waiveFee.md", "Lets a reader off.", 1),
        ("waive.md", "Lets a reader off.\n\nArgs:\n    reader: Who.", 1),
        ("waive.md", "Returns nothing.", 1),
        ("Waiver.md", "# `Waiver`\n\nLets a reader off.", 1),
        ("any.md", "<!-- symbol: waive -->\nLets a reader off.", 1),
        ("any.md", "# Fees\n## waive(reader)\nLets a reader off.", 2),
        ("any.md", "# Cache.evict\nDrops a key.", 1),
        ("any.md", "## `connect`\nOpens.\n## `hangup`\nCloses.", 3),
        ("any.md", "## Cache\nKeeps.\n### put\nPuts.\n### evict_all\nDrops.", 5),
        ("any.md", "## connect(url, patience=3)\nOpens.", 1),
        ("get.md", "Gets.", 1),
    ],
)
def test_a_page_about_what_is_not_there_is_a_fault(find, path, text, line):
    assert [(e.line, e.fault) for e in find({f"docs/{path}": text}).unmatched] == [(line, True)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("getting_started.md", "# Getting started\n## Install\n## `pip`\n## GitHub\nUse it."),
        ("README.md", "# MyShop\n## `config.toml`\n## `--verbose`\nSays more."),
        ("changelog.md", "# Changelog\n## 1.2.0 (2024-01-01)\n## Unreleased (next)\nFaster."),
        ("any.md", "# Reference\n## connect(url: str)\nOpens.\n## Installation\nUse pip."),
        ("any.md", "# Limits (optional)\nNone.\n# Option(s)\nNone."),
    ],
)
def test_a_guide_is_no_fault(find, path, text):
    assert not any(each.fault for each in find({f"docs/{path}": text}).unmatched)


def test_written_documents_are_matched_again(write):
    checkouts = working_checkouts(load_pack(builtin_folder("library-docs")), Path())
    symbols = [(c.name, context.symbol) for c in checkouts for context in c.contexts()]
    folder = write(
        markdown_files((name, symbol, f"About {symbol.key}") for name, symbol in symbols)
    )
    matches = find_documents(checkouts, folder).matches
    assert len(matches) == len(symbols) > 10
    assert all(match.text.endswith(f"About {match.context.symbol.key}") for match in matches)


def test_names_that_differ_only_in_case_get_different_files(write):
    contexts = read_checkout(write(CODE) / "src").contexts()
    paths = markdown_files(("", context.symbol, "x") for context in contexts)
    assert {"cache/Cache.md", "cache/cache-2.md"} <= set(paths)


def test_a_document_is_checked_again_when_it_or_its_source_changes(find, write, commit):
    find({f"docs/{name}.md": "Words." for name in ("connect", "put", "Cache")})
    before = commit(Path())
    write({"src/store.py": CODE["src/store.py"].replace("url", "address")})
    commit(Path())
    found = find(
        {
            "src/store.py": Path("src/store.py").read_text(),
            "docs/put.md": "Edited.",
            "docs/Sum.md": "New.",
        }
    )
    assert {m.file.stem for m in changed_since(found, before, Path("docs")).matches} == {
        "connect",
        "put",
        "Sum",
    }
    with pytest.raises(InputError, match="no commit nowhere"):
        changed_since(found, "nowhere", Path("docs"))
