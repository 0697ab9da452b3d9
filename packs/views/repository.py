"""Packs from a repository on the server. Admins alone: it reads files and runs set-up commands."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from assay.errors import InputError
from assay_site import input_errors, jobs
from assay_site.access import requires
from assay_site.forms import one_at_a_time
from assay_site.models import LogEntry, Role
from packs import briefs, git
from packs.forms import code_widget, pack_name, unix, unused_name
from packs.models import Mining, StoredPack
from packs.repositories import allowed_repository
from packs.sandbox import choose_sandbox

MOST_WANTED = 200
LATEST = 8
TYPED = ("name", "repo", "commit", "wanted", "command", "setup", "brief")


def _line(label: str, help_text: str, required: bool = False) -> forms.CharField:
    widget = forms.TextInput({"spellcheck": "false", "autocapitalize": "off"})
    return forms.CharField(
        label=label, help_text=help_text, required=required, max_length=2_000, widget=widget
    )


class RepositoryForm(forms.Form):
    """Once valid, `cleaned_data` has the fields of a `Mining`."""

    repo = _line(
        "Folder of the repository",
        "A git working copy on the machine that runs this site, such as ~/code/shop.",
        required=True,
    )
    source = forms.ChoiceField(
        label="Make tasks from",
        initial="history",
        widget=forms.RadioSelect,
        choices={"history": "Its latest fixes, as a suite", "commit": "One commit"},
    )
    wanted = forms.IntegerField(
        label="How many tasks",
        initial=10,
        required=False,
        min_value=1,
        max_value=MOST_WANTED,
        help_text="More tasks tell models apart better. Each takes several runs of the tests.",
    )
    commit = _line("Commit", "The SHA, tag or branch of a fix that came with a test.")
    brief = forms.CharField(
        label="What a model is told",
        required=False,
        max_length=100_000,
        widget=code_widget(rows=4),
        help_text="Left empty, it is the commit's message, which may give the fix away.",
    )
    name = _line("Name", "Left empty, it comes from the folder's name.")
    command = _line("Test command", "Left empty, it is guessed for Python, Node, Go and Rust.")
    setup = _line("Set-up command", "It installs dependencies. Left empty, it is guessed.")

    def clean_repo(self) -> Any:
        with input_errors.as_invalid():
            return allowed_repository(self.cleaned_data["repo"].strip("\"'"))

    def clean(self) -> None:
        data, is_one = self.cleaned_data, self.cleaned_data.get("source") == "commit"
        with input_errors.on_form(self):
            choose_sandbox()
        if is_one:
            self.errors.pop("wanted", None)
            data |= {"wanted": 1, "brief": unix(data.get("brief", ""))}
            with input_errors.on_form(self, "commit"):
                if not data.get("commit"):
                    raise InputError("Say which commit.")
                if "repo" in data:
                    data["commit"] = git.full_sha(data["repo"], data["commit"])
        else:
            data |= {"commit": "", "brief": ""}
            if not data.get("wanted") and "wanted" not in self.errors:
                self.add_error("wanted", "Say how many.")
        if not self.errors:
            with input_errors.on_form(self, "name"):
                data["name"] = self._name(data["name"], data["repo"], data["commit"])

    def _name(self, typed: str, repo: Any, commit: str) -> str:
        if commit:
            return unused_name(typed or f"{repo.name[:90]}-{commit[:8]}")
        same = Mining.objects.filter(name=(name := pack_name(typed or repo.name)), commit="")
        if same.exclude(repo=str(repo)).exists():
            raise InputError(f"{name} was made from another repository. Choose another name.")
        return name


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
@one_at_a_time
def start(request: HttpRequest) -> HttpResponse:
    """`?like=ID` fills the form in as for that earlier job."""
    like = request.GET.get("like", "")
    earlier = Mining.objects.filter(pk=int(like) if like.isdecimal() and len(like) < 19 else 0)
    initial = dict(earlier.values(*TYPED).first() or {})
    initial["source"] = "commit" if initial.get("commit") else "history"
    form = RepositoryForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        typed = {name: form.cleaned_data[name] for name in TYPED}
        job = Mining(**typed | {"repo": str(typed["repo"]), "by": str(request.user)})
        if not _is_under_way(job.name):
            with transaction.atomic():
                LogEntry.record(request.user, "asked for", jobs.submit(job), detail=job.repo)
            return redirect(job)
        form.add_error("name", f"Packs for {job.name} are being made. Wait, or stop that first.")
    latest = Mining.objects.defer("found").order_by("-pk")[:LATEST]
    return render(request, "packs/repository.html", {"form": form, "latest": latest})


def _is_under_way(name: str) -> bool:
    return Mining.objects.filter(name=name, state__in=Mining.UNFINISHED).exists()


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def show(request: HttpRequest, pk: int) -> HttpResponse:
    """Its progress and its packs. A POST stops it."""
    job = get_object_or_404(Mining, pk=pk)
    if request.method == "POST":
        jobs.stop(job)
        return redirect(job)
    packs = job.found.get("packs", ())
    names = [pack["name"] for pack in packs]
    stored = StoredPack.objects.active().select_related("current").in_bulk(names, field_name="name")
    rows = [(pack, stored[pack["name"]]) for pack in packs if pack["name"] in stored]
    query = {"pack": [own.name for _, own in rows]} | ({} if job.commit else {"name": [job.name]})
    run = reverse("rounds:new" if job.commit else "rounds:new-suite", query=query)
    weak = []
    for pack, own in rows * job.has_ended:
        if pack["brief"] != "fair" and own.current:  # It may have been mended or accepted since.
            now = own.current.load()
            grade, flags = briefs.grade(now), briefs.open_flags(now)
            pack |= {
                "brief": grade.name if flags or not grade.flags else "accepted",
                "flags": flags,
            }
            weak += [own.name] * (grade.name != "fair" and briefs.may_be_drafted(now))
    draft = weak and reverse("rounds:new-briefs", query={"pack": weak})
    context = {"job": job, "rows": rows, "run": run, "draft": draft}
    return render(request, "packs/mining.html", context)
