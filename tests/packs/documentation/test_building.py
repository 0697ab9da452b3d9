import pytest

from assay_site import jobs
from packs.documentation import corpus_builder
from packs.documentation.checks import run_checks
from packs.models import Corpus, CorpusSymbol, Snapshot
from packs.store import resolve
from tests.packs.documentation.conftest import MIT

LIBRARY = {
    "lib/LICENSE": MIT,
    "lib/shop/cart.py": 'raise SystemExit\ndef total(items):\n    """Uses `vat_rate`."""',
    "lib/shop/tax.py": "def _rate(): return vat_rate",
}


@pytest.fixture
def pack(write):
    def with_corpus(table, files=LIBRARY):
        settings = f'name = "docs"\nversion = "1"\nkind = "documentation"\n[[corpus]]\n{table}'
        return write(files | {"pack/pack.toml": settings, "pack/brief.md": "Document it."}) / "pack"

    return with_corpus


def names():
    return sorted(Corpus.objects.latest("pk").symbols().values_list("name", flat=True))


def test_a_new_pack_builds_as_it_is(assay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert assay("init", "mine", "--docs").status == 0
    ran = assay("build-corpus", "mine")
    assert ran.status == 0
    assert "6 public symbols in 1 file, and 5 are documented already" in ran.out


def test_the_built_in_pack_has_four_languages(assay):
    snapshots = assay("build-corpus", "library-docs", "--json").json["snapshots"]
    assert [(each["languages"], each["licence"]) for each in snapshots] == [
        ([language], "MIT") for language in ("go", "java", "python", "typescript")
    ]


@pytest.mark.parametrize("address", ["../lib", "file://{}/lib"])
def test_a_repository_is_read_at_its_commit(assay, pack, write, commit, address):
    root = write(LIBRARY)
    first = commit(root / "lib")
    write({"lib/shop/later.py": "def later(): ..."})
    commit(root / "lib")
    folder = pack(f'repo = "{address.format(root)}"\ncommit = "{first[:8]}"\nsubfolder = "shop"')
    (snapshot,) = assay("build-corpus", folder, "--json").json["snapshots"]
    assert (snapshot["commit"], snapshot["licence"], snapshot["publishable"]) == (
        first,
        "MIT",
        True,
    )
    assert names() == ["cart", "cart.total"]


def test_a_stored_symbol_is_checked_against_its_whole_snapshot(assay, pack):
    assay("build-corpus", pack('folder = "../lib"\ninclude = ["cart.py"]\nkinds = ["function"]'))
    row = CorpusSymbol.objects.get()
    context = row.context()
    assert (row.key, context.symbol.source) == ("shop/cart.py::total", "def total(items):\n    ...")
    assert run_checks(context.symbol.documentation, context)["integrity"].summary.endswith(
        "1 of 1."
    )


def test_a_file_that_will_not_parse_is_reported_and_skipped(assay, pack):
    folder = pack('folder = "../lib"', LIBRARY | {"lib/shop/old.py": "x = 1\ndef f(:"})
    ran = assay("build-corpus", folder)
    assert ran.status == 0
    assert "shop/old.py:2: The file does not parse" in ran.out
    assert names() == ["shop.cart", "shop.cart.total"]


def test_tests_dependencies_and_links_are_not_read(assay, pack):
    others = ("tests/a.py", "shop/test_b.py", "node_modules/c/c.js", ".git2/d.py", "../secret.py")
    folder = pack('folder = "../lib"', LIBRARY | {f"lib/{p}": "def f(): ..." for p in others})
    (folder / "../lib/link.py").symlink_to(folder / "../secret.py")
    assert assay("build-corpus", folder, "--json").json["skipped"] == []
    assert names() == ["shop.cart", "shop.cart.total"]


def test_another_licence_needs_the_owners_word_and_stays_out_of_reports(assay, pack):
    files = LIBRARY | {"lib/LICENSE": "GNU GENERAL PUBLIC LICENSE Version 3"}
    for word in ("", 'accept_licence = "unknown"'):
        refused = assay("build-corpus", pack(f'folder = "../lib"\n{word}', files))
        assert refused.status == 2
        assert 'add accept_licence = "GPL-3.0"' in refused.err
    assert not Snapshot.objects.exists()
    accepted = assay("build-corpus", pack('folder = "../lib"\naccept_licence = "GPL-3.0"', files))
    assert "stays out of published reports" in accepted.out
    assert CorpusSymbol.objects.exists() and not Snapshot.objects.get().publishable


def test_unchanged_code_is_stored_once_even_under_a_new_prompt(assay, pack, write):
    folder = pack('folder = "../lib"')
    first = assay("build-corpus", folder, "--json").json
    write({"pack/brief.md": "Document it well."})
    second = assay("build-corpus", folder, "--json").json
    assert first["pack_hash"] != second["pack_hash"]
    assert (Snapshot.objects.count(), CorpusSymbol.objects.count()) == (1, 2)
    write({"lib/shop/tax.py": "def rate(): ..."})
    third = assay("build-corpus", "docs", "--json").json
    assert third["snapshots"][0]["content_hash"] != first["snapshots"][0]["content_hash"]
    assert Corpus.objects.earliest("pk").symbols().count() == 2


def test_a_build_cut_off_midway_resumes_without_doubling(pack, run_jobs, monkeypatch):
    many = {f"lib/m{n}.py": "def f(): ..." for n in range(corpus_builder.FILES_AT_ONCE + 5)}
    folder = pack('folder = "../lib"', LIBRARY | many)
    store_files = corpus_builder._store_files

    def dies_after_one_batch(snapshot, *rest):
        if snapshot.files.exists():
            raise OSError("the disk went away")
        store_files(snapshot, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(corpus_builder, "_store_files", dies_after_one_batch)
        corpus = corpus_builder.start_build(resolve(str(folder)), folder)
        assert corpus_builder.start_build(corpus.version) == corpus
        run_jobs()
    assert CorpusSymbol.objects.exists() and Corpus.objects.latest_built(corpus.version) is None
    jobs.resume(corpus)
    run_jobs()
    assert (
        len(names())
        == len(set(names()))
        == Snapshot.objects.get().symbol_count
        == 2 * len(many) + 2
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('folder = "../nowhere"', "is not a folder on this machine"),
        ('repo = "../lib"', "not a git repository"),
        ('folder = "../lib"\ninclude = ["*.go"]', "has no public function"),
    ],
)
def test_a_source_that_gives_nothing_is_bad_input(assay, pack, table, message):
    ran = assay("build-corpus", pack(table))
    assert ran.status == 2
    assert message in ran.err


def test_a_code_pack_has_no_corpus(assay):
    assert "is a code pack" in assay("build-corpus", "split-the-bill").err
