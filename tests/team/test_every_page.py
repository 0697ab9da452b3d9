"""Promises that hold on every page, checked by following every kind of link."""

import json
import re
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from django.urls import resolve

from assay.tables import csv_lines
from assay_site.models import Role
from benchmarks.crawler import crawl
from rounds.providers.scripted import writes
from tests.browser import accessibility_faults, sign_in
from tests.environment import ROOT
from tests.processes import Site, Visitor

pytestmark = pytest.mark.slow

MARKUP = "<x-markup>"
#: Unfolds everything and lengthens each name of a model, judge, pack, study, monitor or person.
WITH_LONG_NAMES = r"""() => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  const names = /simulated:\S+|\S*demo\S*|chore-recurrence|library-docs|\(simulated|admin/g;
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.parentElement.closest(".chart")) text.data = text.data.replace(names, "W".repeat(90));
  }
  return document.documentElement.scrollWidth > innerWidth;
}"""


def sections(home):
    return ["/", *re.findall(r'<a href="(/[^"]+)"', home.partition("</header>")[0])]


def html_of(client):
    def get(path):
        response = client.get(path)
        assert response.status_code in (200, 302), path
        return "" if "Content-Disposition" in response.headers else response.text

    return get


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("demo"))
    try:
        site.serve(command="demo")
        yield site
    finally:
        site.stop()


@pytest.fixture(scope="module")
def pages(demo):
    get = html_of(demo.admin())
    return {path: page for path, page in crawl(get, sections(get("/"))) if page.main}


def test_the_demo_fills_every_section_and_says_that_it_is_simulated(pages):
    for path in ("/", "/rounds/", "/scoreboard/", "/studies/", "/calibration/", "/monitors/"):
        assert "Simulated" in pages[path].main.text, path


def test_no_page_of_the_demo_is_empty_and_none_of_it_is_real_configuration(demo, pages):
    assert [path for path, page in pages.items() if page.select(".empty")] == []
    assert "sent nowhere else" in pages["/alerts/destinations/"].select_one(".answer").text
    assert "simulated" in pages["/team/tokens/"].select_one("tbody").text
    assert demo.query("SELECT encrypted_url, every_monitor FROM calibration_destination") == [
        ("", 0)
    ]
    assert demo.count("calibration_delivery") == 0


def test_every_tab_of_every_demo_study_has_something_to_show(demo, pages):
    get = html_of(demo.admin())
    studies = {a["href"] for a in pages["/studies/"].select("main a[href]")}
    studies = [path for path in studies if re.fullmatch(r"/studies/\d+/", path)]
    assert len(studies) > 6
    for study in studies:
        overview = BeautifulSoup(get(study), "html.parser")
        assert "opinions wanted" in overview.select_one(".answer").text, study
        for tab in overview.select(".tabs a"):
            shown = get(tab["href"])
            assert 'class="empty"' not in shown and "Simulated" in shown, tab["href"]
            assert "nothing to compare" not in shown, tab["href"]


def test_every_page_opens_with_a_sentence_and_no_number_has_an_exponent(pages):
    for path, page in pages.items():
        assert path == "/report/" or page.select_one(".answer").text.strip(), path
        assert not re.search(r"\b\d(\.\d+)?e[+-]\d\d\b(?![\w-])", page.main.text), path


def test_every_page_that_gives_an_answer_says_the_next_step(pages):
    wanted = {"rounds:round", "rounds:run", "rounds:scoreboard", "rounds:suite", "rating:study"}
    wanted |= {f"calibration:{name}" for name in ("systems", "gate", "monitor", "alert", "tuner")}
    wanted |= {"calibration:study", "calibration:judge", "rating:scores", "packs:detail"}
    led = [path for path, page in pages.items() if page.select(".answer + .next")]
    assert wanted - {resolve(urlsplit(path).path).view_name for path in led} == set()


def test_a_viewer_is_told_whom_to_ask_and_is_sent_only_to_pages_that_open(demo, pages):
    admin, viewer = demo.admin(), Visitor(demo.url)
    admin.get("/team/people/")
    admin.submit("/team/people/", {"username": "vera", "role": Role.VIEWER.value})
    viewer.sign_in(demo.json("sign-in", "vera")["link"])
    get, steps = html_of(viewer), []
    for path, page in pages.items():
        assert not any("ask a" in step.text for step in page.select(".next")), path
        if page.select(".next") and (seen := viewer.get(path)).status_code == 200:
            steps += BeautifulSoup(seen.text, "html.parser").select(".next")
    for step in steps:
        first = step.text.split()[1]
        assert first in {"ask", "see", "read", "check", "open", "for", "put", "download"}, step.text
        for link in step.select('a[href^="/"]'):
            get(link["href"])
    assert any("ask a maintainer to start a round" in step.text for step in steps)


def test_every_finished_round_says_the_next_step_and_alerts_explain_sd(pages):
    for path, page in pages.items():
        if page.select("section#outputs"):
            assert page.select(".answer + .next"), path
    assert "SD, or standard deviation" in pages["/"].main.text


def test_no_page_has_an_inline_script_or_loads_from_elsewhere(pages):
    assert len(pages) > 50
    for path, page in pages.items():
        assert all(s.get("src", "").startswith("/static/") for s in page.select("script")), path
        handlers = [a for tag in page() for a in tag.attrs if a.startswith(("on", "hx-on"))]
        assert not handlers, path
        assert ("plotly" in str(page.select("script"))) >= bool(page.select(".chart")), path


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_page_is_accessible_and_fits_its_screen(demo, pages, browser, scheme, width):
    tab = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    faults = []
    tab.on("pageerror", lambda error: faults.append((tab.url, error)))
    sign_in(tab, demo.json("sign-in")["link"])
    for path in {resolve(urlsplit(path).path).view_name: path for path in pages}.values():
        tab.goto(demo.url + path)
        faults += [(path, fault) for fault in accessibility_faults(tab)]
        if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((path, "wider than the screen"))
        if tab.evaluate(WITH_LONG_NAMES):
            faults.append((path, "a long name widens it"))
    tab.close()
    assert faults == []


def test_markup_from_a_file_or_a_model_stays_text(assay, admin, endpoint, tmp_path):
    def row(item, rater, kind):
        texts = [f"{MARKUP}{text}" for text in (item, item % 2, item // 2, "text", "input", rater)]
        value = f"{MARKUP}{(item + (item % 7 == rater)) % 3}"
        return [*texts, kind, MARKUP, MARKUP if kind == "judge" else "", value, MARKUP]

    with (tmp_path / "ratings.csv").open("w", newline="") as file:
        columns = "item system group text input rater rater_kind criterion prompt value comment"
        raters = list(enumerate(["human", "human", "judge"]))
        file.writelines(
            csv_lines(columns.split(), [row(n, *rater) for n in range(40) for rater in raters])
        )
    assert assay("import", MARKUP, tmp_path / "ratings.csv").status == 0
    code = f"# {MARKUP}\ndef split_bill(*arguments):\n    raise ValueError({MARKUP!r})\n"
    endpoint.models[MARKUP] = writes({"solution.py": code, MARKUP: MARKUP}, summary=MARKUP)
    ran = assay("run", "split-the-bill", "--models", f"openai:{MARKUP}", "--json")
    assert assay("choose", ran.json["round"], "none").status == 0

    shown_as_text = charts = 0
    get = html_of(admin)
    for path, page in crawl(get, sections(get("/")), each=2):
        assert not page.find("x-markup"), path
        shown_as_text += MARKUP in page.text
        for chart in page.select(".chart"):
            figure = json.dumps(json.loads(chart["data-figure"]))
            assert MARKUP not in figure, path
            charts += "&lt;x-markup" in figure
    assert shown_as_text > 15
    assert charts > 2


def test_no_template_turns_escaping_off():
    for template in (ROOT / "templates").rglob("*.html"):
        assert not re.search(r"\|\s*safe|autoescape off", template.read_text()), template
