"""Every form of the site, found in the templates and the routes, and held to the rules.

The rules are in docs/architecture.md, under "Forms". test_every_button.py presses the forms.
"""

import inspect
import re

import pytest
from django.urls import resolve

from tests.environment import ROOT
from tests.team.test_access import addresses

TEMPLATES = ROOT / "templates"
FINAL = re.compile(r"Abandon|Choose none|Stop and|Stop, and|Revoke|Remove|Expire|Delete|Discard")
#: Enter may press these, since they store nothing that another press cannot change.
HARMLESS = ("Update preview",)
#: The rating screen has a protocol of its own.
OWN_PROTOCOL = {"rating/screen/turn.html", "rating/screen/own.html"}
OWN_ROUTES = {"portal:api", "rounds:github-webhook", "rating:rate", "rating:rater-page"}
BUTTON = re.compile(r"<button(?![^>]*type=\"button\")([^>]*)>(.*?)</button>", re.S)
ONE_LINE_FIELD = re.compile(r"<input(?![^>]*hidden)|\{\{ \w*form\w* \}\}|as_field_group")


def with_includes(text):
    def included(match):
        return with_includes((TEMPLATES / match[1]).read_text())

    return re.sub(r'\{% include "([^"]+)".*?%\}', included, text)


@pytest.fixture(scope="module")
def sources():
    """The source of each form that posts, with the name of its template."""
    found = [
        (path.relative_to(TEMPLATES).as_posix(), with_includes(source))
        for path in TEMPLATES.rglob("*.html")
        for source in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.S)
    ]
    assert len(found) > 70
    return [(name, source) for name, source in found if name not in OWN_PROTOCOL]


def test_every_form_has_the_token_that_makes_it_happen_once(sources):
    assert [name for name, source in sources if "{% csrf_token %}" not in source] == []


def test_only_routes_with_a_protocol_of_their_own_go_round_the_mechanism():
    views = {name: resolve(path).func for name, path in addresses().items()}
    exempt = {name for name, view in views.items() if getattr(view, "csrf_exempt", False)}
    assert exempt == OWN_ROUTES


def test_enter_never_chooses_among_buttons_that_act(sources):
    def is_safe(source):
        buttons = BUTTON.findall(re.sub(r"\{% else %\}<button.*?</button>", "", source))
        if len(buttons) < 2 or not ONE_LINE_FIELD.search(source):
            return True
        return "disabled" in buttons[0][0] or buttons[0][1] in HARMLESS

    assert [name for name, source in sources if not is_safe(source)] == []


def test_a_field_in_a_fold_is_checked_by_the_server_which_can_show_it(sources):
    """Without JavaScript, a browser silently refuses a form whose invalid field it cannot show."""

    def is_shown(source):
        folds = re.findall(r"<details.*?</details>", source, re.S)
        has_folded = any(ONE_LINE_FIELD.search(fold) or "{{ criterion }}" in fold for fold in folds)
        return not has_folded or re.match(r"<form[^>]* novalidate", source)

    assert [name for name, source in sources if not is_shown(source)] == []


def test_the_view_of_every_final_button_asks_first(sources):
    """Typing the name of what is to go is another way of being asked."""
    paths, asked = addresses(), set()
    for name, source in sources:
        for attributes, words in BUTTON.findall(source):
            is_final = FINAL.search(words) or "danger" in attributes
            route = re.search(r"action=\"\{% url '(.+?)'", attributes + source.partition(">")[0])
            if is_final and route and 'name="name" required' not in source:
                assert "ask_first(" in inspect.getsource(resolve(paths[route[1]]).func), name
                asked.add(route[1])
    assert asked >= {"rounds:abandon", "rounds:run-choose", "calibration:destination-delete"}
