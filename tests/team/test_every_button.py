"""Every route that takes a POST, pressed from its page as a person would, and held to the rules.

A new form fails here until a press of it has changed something. Give it what it needs in `starts`
or `typed_for`. Each press is rolled back, after the buttons of the page that it leads to.
"""

import secrets
from contextlib import contextmanager
from copy import deepcopy
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from django.contrib.messages import ERROR, get_messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse

from assay_site.jobs import claims
from assay_site.models import SignInLink, User
from benchmarks.crawler import crawl
from calibration.models import Alert, Delivery, Destination, Lapse, Monitor
from packs import starters
from packs.archive import to_zip
from packs.loader import pack_of_files
from packs.store import named, store
from packs.tree import File
from rating import rubrics
from rating.models import Rating, Scoring, Study, Upload
from rating.queue import members
from rounds.blind_runs import start_blind
from rounds.demo import SIMULATED_ROUND, documents, tickets
from rounds.demo.history import twin
from rounds.models import BriefJob, Round, Run
from rounds.providers import keys
from rounds.runs import Terms, start_run
from rounds.start import start_round
from tests.calibration.monitors.conftest import Sender
from tests.forms import Form, forms_in
from tests.packs.making import RIGHT, WRONG, commit
from tests.rating.studies import make_study, rate
from tests.team.test_access import addresses
from tests.team.test_every_form import FINAL, OWN_ROUTES
from tests.team.test_every_page import html_of, sections

#: These replace a secret, which no form is given to compare.
SECRETS = ("Save password", "Save the address", "Save the key", "Save the server")
PASSWORD = "a long phrase"
JUDGE = "simulated:totals-judge"
DOCUMENTATION = ("packs:corpus", "rounds:generate", "rating:score-pack")
PROBLEMS = ".errorlist, .notice.bad[role]"


def route_of(address):
    return resolve(urlsplit(address).path).view_name


def file(name, content):
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())


def typed_for(route, folder):
    """What a person enters, where any words will not do."""
    cases, models = file("cases.csv", "input,answer\na,b\nc,d\n"), "\n".join(SIMULATED_ROUND)
    return {
        "site:sign-in": {"username": "ada", "password": PASSWORD},
        "site:account": dict.fromkeys(["new_password1", "new_password2"], PASSWORD),
        "packs:upload": {"archive": file("pack.zip", to_zip(starters.example("zipped")))},
        "packs:new-dataset": {"table": cases},
        "packs:table": {"table": file("cases.csv", "id,ticket,team\n1,a,billing\n")},
        "packs:edit": {"brief": "Another brief."},
        "packs:mine": {"repo": folder / "repo"},
        "rounds:keys": {"provider": "OPENAI_API_KEY", "address": "http://127.0.0.1/v1"},
        "rounds:new-suite": {"packs": "split-the-bill", "models": models, "n": 2},
        "rounds:dataset": {"n": 2},
        "rounds:new-briefs": {"model": JUDGE},
        "rounds:run-add": {"models": "simulated:flaky"},
        "rounds:generate": {"fresh": "on"},
        "rating:import": {"ratings": file("r.csv", "item,rater,value\na,ann,1\nb,ann,0\n")},
        "rating:edit-rubric": {"guidelines": "Read it all."},
        "rating:delete": {"name": "spare"},
        "rating:judges": {"model": JUDGE},
        "calibration:version": {"instructions": "Be strict."},
        "calibration:destinations": {"url": "json://127.0.0.1/never-sent"},
        "calibration:destination-address": {"url": "json://127.0.0.1/never-sent"},
        "calibration:monitor-new": {"subjects": models.split()[0]},
        "calibration:monitor-send": {"scores": file("s.csv", "run,value\n90,1\n90,2\n")},
        "calibration:monitor-delete": {"name": "replies"},
    }.get(route, {})


def starts(assay, run_jobs, tmp_path):
    """Fill the site with the demo and each state that it lacks. Returns pages to begin from."""
    assert assay("demo", "--no-serve").status == 0
    commit(tmp_path / "repo", {"solution.py": WRONG})
    commit(tmp_path / "repo", {"solution.py": RIGHT})
    ada = User(username="ada")
    ada.set_password(PASSWORD)
    ada.save()

    spare = make_study(name="spare", items=30, criteria={"correct": "binary"}, sample_size=10)
    members.invite(spare)
    rate(spare, "ann", [0, 1, 1] * 10)
    rubrics.publish(spare, "Clearer.", [twin(spare.rubric.criteria.get(), id=None)])
    totals = Study.objects.get(name="order-totals-demo")
    judge, criterion = totals.raters.get(name=JUDGE, probe_of=None), totals.rubric.criteria.get()
    Rating.objects.filter(pk=judge.ratings.first().pk).update(value=None)
    Lapse.objects.create(judge=judge, reason="It drifted.")
    subject = [totals.pk, criterion.pk, judge.pk]

    sender = Sender()
    sender.send(4, metrics=("quality", "tone"))
    gathering = Monitor.objects.create(name="young", kind="sent", baseline_runs=20)
    sender.send(4, metrics=("quality", "tone"))
    sender.send(2, subject=-1)
    first, sender.monitor = sender.monitor, gathering
    sender.send(6)
    alert = Alert.objects.filter(monitor=first).first()
    locked = Destination.objects.create(name="locked", encrypted_url="?", every_monitor=False)
    Delivery.objects.create(
        alert=alert, destination=locked, error="No.", **Delivery.ending("failed")
    )

    triage = named(tickets.PACK)
    trial = start_run(triage, tickets.SORTERS[:1], Terms(limit=5))
    files = dict(triage.load().files)
    files["pack.toml"] = File(files["pack.toml"].content.replace(tickets.PACK.encode(), b"blind"))
    blind = start_blind(store(pack_of_files(files)), tickets.SORTERS, Terms())
    run_jobs()
    files = starters.example("flagged")
    files["pack.toml"] = File(files["pack.toml"].content + b'\n[history]\ncommit = "abc"\n')
    old = store(pack_of_files(files))
    files["brief.md"] = files["reference/solution.py"]
    flagged = store(pack_of_files(files))
    drafts = {flagged.hash: {"brief": "# Add up\n\nIt should give the sum of the numbers."}}
    drafted = BriefJob.objects.create(
        model=JUDGE, max_tokens=1, drafts=drafts, state="done", capped=True
    )
    drafted.versions.set([flagged])
    running = start_round(named("split-the-bill"), SIMULATED_ROUND, 2)
    scoring = Scoring.objects.filter(run="").earliest("pk")
    Scoring.objects.filter(pk=scoring.pk).update(**Scoring.ending("interrupted"))
    daily = Monitor.objects.create(
        name="daily", kind="dataset", pack=triage.pack, subjects=tickets.SORTERS
    )

    pages = [
        scoring,
        daily,
        spare,
        judge.runs.first(),
        first,
        gathering,
        alert,
        trial,
        blind,
        old,
        flagged.pack,
    ]
    pages += [drafted, *Run.objects.exclude(suite={}), *Round.objects.awaiting_choice(), running]
    return [each.get_absolute_url() for each in pages] + [
        *(reverse(name, args=[documents.PACK]) for name in DOCUMENTATION),
        reverse("rounds:dataset", args=[tickets.PACK]),
        reverse("packs:table", args=[tickets.PACK]),
        reverse("calibration:systems", args=[totals.pk]),
        reverse("rating:setup", args=[spare.pk]),
        reverse("calibration:judge", args=subject),
        reverse("calibration:version", args=subject),
        reverse("calibration:monitor-settings", args=[first.pk]),
        reverse("calibration:monitor-send", args=[first.pk]),
        reverse("site:sign-in"),
        SignInLink.issue(ada),
        totals.invites.first().path,
    ]


class Presser:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder
        self.acted, self.idle, self.faults = set(), {}, []

    def press_all(self, path, page):
        for form in (Form(self.client, path, tag) for tag in page.select("form[method=post]")):
            for button in (each for each in form.buttons if not each.has_attr("disabled")):
                name = route_of(form.address(button)), button.text.strip()
                if name not in self.acted and name[0] not in OWN_ROUTES:
                    try:
                        with self.undone():
                            self.hide_a_fault(form, button)
                        with self.undone():
                            self.press(form, button, name)
                    except AssertionError as fault:
                        self.faults.append((name, str(fault).partition("\n")[0]))

    @contextmanager
    def undone(self):
        cookies = deepcopy(self.client.cookies)
        try:
            with transaction.atomic():
                yield
                transaction.set_rollback(True)
        finally:
            self.client.cookies = cookies

    def send(self, form, button, **more):
        """The response, and whether anything was written."""
        blank = form.tag.select(
            "textarea[required], input[required]:not([type=file], [type=radio])"
        )
        typed = {e["name"]: "typed" for e in blank if not (e.get("value") or e.text.strip())}
        for radio in form.tag.select("[type=radio]"):
            if radio["name"] not in form.values() | typed:
                typed[radio["name"]] = radio["value"]
        own = typed_for(route_of(form.address(button)), self.folder)
        typed |= {name: value for name, value in own.items() if form.tag.find(attrs={"name": name})}
        with CaptureQueriesContext(connection) as queries:
            response = form.press(button, **typed | more)
        changes = (q["sql"] for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE")))
        return response, any("assay_site_submission" not in sql for sql in changes)

    def hide_a_fault(self, form, button):
        if field := form.tag.select_one("details:not([open]) input[type=number]"):
            response, _ = self.send(form, button, **{field["name"]: "x"})
            page = self.page_after(response)[1]
            folded = page.select(f"details:not([open]) :is({PROBLEMS})")
            assert not folded, "an invalid field stays hidden"
            assert response.status_code == 302 or page.select(PROBLEMS), "it does nothing"

    def page_after(self, response):
        if response.status_code == 302:
            response = self.client.get(response.url, follow=True)
        text = "" if "Content-Disposition" in response.headers else response.text
        return response.wsgi_request.get_full_path(), BeautifulSoup(text, "html.parser")

    def press(self, form, button, name):
        if name[1].startswith("Save") and name[1] not in SECRETS:
            assert "seen" in form.values(), "it could undo a colleague's change"
        first, wrote = self.send(form, button)
        is_named = form.tag.select("[name=name][required]")  # Typing its name is being asked.
        assert is_named or not (wrote and FINAL.match(name[1])), "it is final on one click"
        if first.status_code == 200 and 'name="confirmed"' in getattr(first, "text", ""):
            (form,) = forms_in(first)
            first, wrote = self.send(form, button := form.buttons[0])
        if wrote and "Content-Disposition" not in first.headers:
            second, again = self.send(form, button)
            assert not again, "it happened twice"
            assert (second.get("Location"), second.content) == (
                first.get("Location"),
                first.content,
            )
        for pk in Upload.objects.filter(claims.claimable()).values_list("pk", flat=True):
            claims.claim_and_perform(Upload, pk)
        path, page = self.page_after(first)
        was_told_no = any(m.level == ERROR for m in get_messages(first.wsgi_request))
        if not wrote or was_told_no or (first.status_code == 200 and page.select(PROBLEMS)):
            self.idle[name] = [each.text.strip() for each in page.select(f"{PROBLEMS}, .notice")]
            return
        self.acted.add(name)
        with self.undone():  # A colleague had the same page open.
            late, _ = self.send(form, button, csrfmiddlewaretoken=secrets.token_hex(32))
            assert late.status_code in (200, 302, 404, 410), "a form opened earlier breaks"
        self.press_all(path, page)


@pytest.mark.slow
def test_every_button_acts_once_asks_if_final_and_knows_what_it_replaces(
    admin, assay, run_jobs, tmp_path, monkeypatch
):
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path))
    get, presser = html_of(admin), Presser(admin, tmp_path)
    presser.press_all(*next(crawl(get, ["/packs/"])))  # While there is no pack.
    more = starts(assay, run_jobs, tmp_path)
    for path, page in crawl(get, [*sections(get("/")), *more]):
        presser.press_all(path, page)
        keys.home_file().unlink(missing_ok=True)
    with presser.undone():
        posts = {
            name
            for name, path in addresses().items()
            if name == "site:sign-out" or admin.post(path).status_code != 405
        }
    missed = posts - OWN_ROUTES - {route for route, _ in presser.acted}
    why = {name: said for name, said in presser.idle.items() if name[0] in missed}
    assert (presser.faults, missed) == ([], set()), why
