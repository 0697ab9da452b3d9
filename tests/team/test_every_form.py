"""Every form of the site, found in the templates, the routes and the pages, and held to the rules.

The rules are in docs/architecture.md, under "Forms".
"""

import inspect
import re
from copy import deepcopy
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from assay_site.models import ApiToken, User
from benchmarks.crawler import crawl
from calibration.models import Destination
from packs.store import named, store_builtins
from rating.queue import members
from rounds.demo import SIMULATED_ROUND
from rounds.start import start_round
from tests.calibration.monitors.conftest import Sender
from tests.environment import ROOT
from tests.forms import Form, forms_in
from tests.rating.studies import make_study, rate
from tests.team.test_access import addresses
from tests.team.test_every_page import html_of, sections

TEMPLATES = ROOT / "templates"
FINAL = re.compile(r"Abandon|Choose none|Stop and|Stop, and|Revoke|Remove|Expire|Delete|Discard")
#: Enter may press these, since they store nothing that another press cannot change.
HARMLESS = ("Update preview",)
#: These replace a secret, which no form is given to compare.
SECRETS = ("Save password", "Save the address", "Save the key", "Save the server")
#: The rating screen has a protocol of its own.
OWN_PROTOCOL = {"rating/screen/turn.html", "rating/screen/own.html"}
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
    assert exempt == {"portal:api", "rounds:github-webhook", "rating:rate", "rating:rater-page"}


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


@pytest.fixture
def site(admin, run_jobs):
    store_builtins()
    start_round(named("split-the-bill"), SIMULATED_ROUND[:1])
    study = make_study(items=30, criteria={"correct": "binary"})
    rate(study, "judge", [0, 1, 1] * 10, kind="judge")
    rate(study, "ann", [0, 1, 1] * 10)
    rate(study, "bob", [0, 1] * 15)
    members.invite(study)
    sender = Sender()
    sender.send(8)
    sender.send(2, subject=-1)
    run_jobs()
    start_round(named("split-the-bill"), SIMULATED_ROUND[:1])
    Destination.objects.create(name="nowhere")
    User.objects.create(username="ada")
    ApiToken.issue("ci")
    return admin


def writes_of(press):
    with CaptureQueriesContext(connection) as queries:
        response = press()
    changes = [q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    return response, [sql for sql in changes if "assay_site_submission" not in sql]


def hold_to_the_rules(form, button):
    """Press the button twice. True if the first press changed something."""
    words = button.text.strip()
    blank = form.tag.select("textarea[required], input[required]:is([type=text], :not([type]))")
    typed = {
        each["name"]: "typed" for each in blank if not (each.get("value") or each.text.strip())
    }
    if first := form.tag.select_one("[type=radio][required]"):
        typed.setdefault(first["name"], first["value"])
    if words.startswith("Save") and words not in SECRETS:
        assert "seen" in form.values(), "it could undo a colleague's change"
    first, changes = writes_of(lambda: form.press(button, **typed))
    if FINAL.match(words):
        assert not changes, "it is final on one click"
    if first.status_code == 200 and 'name="confirmed"' in getattr(first, "text", ""):
        (form,), typed = forms_in(first), {}
        button = form.buttons[0]
        first, changes = writes_of(form.press)
    if changes and "Content-Disposition" not in first.headers:
        second, again = writes_of(lambda: form.press(button, **typed))
        assert not again, "it happened twice"
        assert (second.get("Location"), second.content) == (first.get("Location"), first.content)
    return bool(changes)


@pytest.mark.slow
def test_every_button_acts_once_asks_if_final_and_knows_what_it_replaces(site):
    get, pressed, faults = html_of(site), {}, []
    for path, page in crawl(get, sections(get("/")), each=2):
        for form in (Form(site, path, tag) for tag in page.select("form[method=post]")):
            for button in (each for each in form.buttons if not each.has_attr("disabled")):
                name = (resolve(urlsplit(form.address(button)).path).view_name, button.text.strip())
                if name in pressed:
                    continue
                cookies, pressed[name] = deepcopy(site.cookies), False
                with transaction.atomic():
                    try:
                        pressed[name] = hold_to_the_rules(form, button)
                    except AssertionError as fault:
                        faults.append((name, str(fault).partition("\n")[0]))
                    transaction.set_rollback(True)
                site.cookies = cookies
    assert faults == []
    acted = {route for (route, _), has_acted in pressed.items() if has_acted}
    assert acted >= {"rounds:new", "rounds:abandon", "calibration:ledger", "site:tokens"}
    assert len(acted) > 25
