import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from packs.documentation.corpus_builder import start_build
from packs.models import Corpus, CorpusSymbol
from packs.store import resolve
from tests.browser import accessibility_faults
from tests.packs.documentation.conftest import MIT

CORPUS = "/packs/library-docs/corpus/"


@pytest.fixture
def built(write, run_jobs):
    def build(name, files):
        settings = (
            f'name = "{name}"\nversion = "1"\nkind = "documentation"\n[[corpus]]\nfolder = "."'
        )
        files = files | {"pack.toml": settings, "LICENSE": MIT, "brief.md": "Document it."}
        folder = write({f"{name}/{path}": text for path, text in files.items()}) / name
        corpus = start_build(resolve(str(folder)))
        run_jobs()
        return corpus

    return build


def test_a_maintainer_builds_the_corpus_and_a_viewer_may_only_read_it(maintainer, viewer, run_jobs):
    resolve("library-docs")
    assert viewer.post(f"{CORPUS}build/").status_code == 403
    assert "Waiting to start" in maintainer.post(f"{CORPUS}build/", follow=True).text
    maintainer.post(f"{CORPUS}build/")
    run_jobs()
    assert Corpus.objects.count() == 1
    assert "17 public symbols in 4 files" in viewer.get(CORPUS).text
    found = viewer.get(CORPUS, {"q": "isbn", "kind": "method", "documented": "no"}).context["page"]
    assert [row.name for row in found] == ["catalogue.Isbn.isValid"]


def test_a_failed_build_says_why(built, viewer):
    assert "has no public function" in viewer.get(built("empty", {}).get_absolute_url()).text


def test_skipped_files_are_listed_and_markup_stays_text(built, viewer):
    files = {f"<b>{number}.py": "def f(:" for number in range(7)}
    url = built("odd", files | {"a.py": 'def f(x="<b>"):\n """<b>bold</b>"""'}).get_absolute_url()
    for address in (url, f"{url}skipped/", CorpusSymbol.objects.get(name="a.f").get_absolute_url()):
        assert "&lt;b&gt;" in viewer.get(address).text
    assert "7 files were skipped" in viewer.get(url).text
    assert len(viewer.get(f"{url}skipped/").context["page"]) == 7


def test_the_page_asks_no_more_of_the_database_for_a_large_corpus(built, viewer):
    counts = []
    for name, size in (("small", 1), ("large", 60)):
        url = built(name, {f"m{n}.py": "def f(): ..." for n in range(size)}).get_absolute_url()
        viewer.get(url)
        with CaptureQueriesContext(connection) as queries:
            viewer.get(url)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_from_the_pack_to_a_marked_name_in_the_browser(page):
    resolve("library-docs")
    page.goto("/packs/library-docs/")
    page.get_by_role("link", name="Open the corpus").click()
    page.get_by_role("button", name="Build the corpus").click()
    page.get_by_role("link", name="loans.late_fee").wait_for()
    assert not accessibility_faults(page)
    page.get_by_role("link", name="loans.late_fee").click()
    page.get_by_role("heading", name="late_fee").wait_for()
    assert page.locator("mark").all_inner_texts() == [
        "returned",
        "pence_per_day",
        "cap",
        "daily_rate",
    ]
    assert not accessibility_faults(page)
