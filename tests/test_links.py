"""Every relative link in the README and the manual leads to a file, and to a heading in it."""

import re

from tests.environment import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)
LINK = re.compile(r"\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)")


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """Its headings as GitHub spells them: lower case, no punctuation, and dashes for spaces."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, path, anchor):
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    links = [
        (page, *link) for page in PAGES for link in LINK.findall(re.sub("`.*?`", "", prose(page)))
    ]
    assert any(anchor for _, _, anchor in links)
    assert [link for link in links if not resolves(*link)] == []
