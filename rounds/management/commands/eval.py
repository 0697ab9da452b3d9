from argparse import ArgumentParser, Namespace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from assay.errors import InputError
from assay_site import comparison_flags, jobs
from assay_site.commands import AssayCommand, Output
from assay_site.jobs.dispatch import INTERRUPTED
from assay_site.plurals import count
from packs.kinds import kind_named
from packs.models import PackVersion
from packs.store import is_known, require_valid
from packs.suites import Suite, suite_of
from rounds import runs, suite_notes
from rounds.batch import caps
from rounds.management.run_board import board, link_of
from rounds.management.run_comparison import compared
from rounds.models import Attempt, Document, Generation, Run, StoredSuite, SuiteJob
from rounds.sent_outputs import read_outputs
from rounds.start import Sent
from rounds.suite_runs import start_suite


class Command(AssayCommand):
    help = (
        "Run each prompt with each model on a pack's cases, grade the outputs, and compare. "
        "Run it again to go on: no call is paid for twice."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("packs", metavar="PACK", nargs="*", help="a pack or a suite, by its folder or its name")
        add("--models", "--model", metavar="A,B", action="append", help="provider:name of each")
        add("--n", "-n", type=int, metavar="N", help="answer each case N times")
        add("--limit", type=int, metavar="N", help="only the first N cases of each pack")
        add("--race", action="store_true", help="drop a system once it is clearly worse")
        add("--blind", action="store_true", help="show letters for names until you choose one")
        add("--fresh", action="store_true", help="ask again for outputs that are stored")
        add("--resume", metavar="RUN", help="go on with this run, as one that was --fresh needs")
        add(
            "--outputs",
            metavar="[NAME=]FILE",
            action="append",
            default=[],
            help="a table of your own application's outputs, to compete as a system",
        )
        add("--reply-tokens", type=int, metavar="N", help="default: the pack's max_tokens")
        caps.add_flags(parser)
        comparison_flags.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        comparison_flags.check_flags(options)
        began = timezone.now()
        run = self.resumed(options) if options.resume else self.started(options)
        if run.suite:  # If it joined a job whose process then died, it takes that up itself.
            label = run.suite["name"] or run.versions[0].name
            jobs.finish(partial(_revived, run, options), partial(self.wait, label=label))
            run = Run.objects.get(pk=run.pk)
        for job in run.generations.select_related("round__pack"):
            self.wait(Generation.objects.filter(pk=job.pk), job.round.pack.name)
        self.wait(Attempt.objects.filter(round__runs=run), "Attempts")
        if run.is_blind:
            return board(run)
        facts, lines = _account(run, began, is_fresh=options.fresh or bool(options.resume))
        output = compared(run, options, lines)
        return Output(facts | output.data, output.display, output.passed and facts["complete"])

    def started(self, options: Namespace) -> Run:
        if not options.packs:
            raise InputError("Name a pack. `assay init NAME --dataset FILE` writes one.")
        suite = self.suite(options.packs)
        versions, version = suite.versions, suite.versions[0]
        is_suite = suite.name or options.race or options.blind
        is_suite = is_suite or kind_named(version.kind).in_workspace
        if options.outputs and is_suite:
            raise InputError(
                "Outputs belong to one dataset's cases, and are neither raced nor run blind here. "
                "Name that pack alone."
            )
        if options.blind and (options.baseline or options.gate):
            raise InputError("A blind run names no system, so it has no baseline and no gate.")
        sent, cap = _sent(options.outputs, version), caps.from_flags(options)
        systems = list(sent)
        for each in versions if options.models or not sent else ():
            systems += (own := runs.systems_of(each, options.models))
            if clash := set(own) & set(sent):
                raise InputError(f"{min(clash)} names both a model and sent outputs. Rename those.")
        if options.baseline:
            runs.baseline_among(options.baseline, systems)
        with self.progress("Validating"):
            for each in versions:
                runs.require_gradable(each)
                require_valid(each)
        n = 1 if options.n is None else options.n
        flags = {name: getattr(options, name) for name in ("limit", "race", "blind", "fresh")}
        terms = runs.Terms(n, max_tokens=options.reply_tokens, **flags)
        if is_suite:
            run = start_suite(suite, options.models, terms, cap=cap)
        else:
            run = runs.start_run(version, options.models, terms, sent=sent, cap=cap)
        self.note(f"Working on {run}.")
        return run

    def suite(self, names: list[str]) -> Suite:
        """A folder or a pack of that name comes before a stored suite."""
        is_free = len(names) == 1 and not (Path(names[0]).exists() or is_known(names[0]))
        stored = StoredSuite.objects.filter(name=names[0]).first() if is_free else None
        return stored.load() if stored else suite_of(names, self.note)

    def resumed(self, options: Namespace) -> Run:
        own = ("packs", "models", "n", "limit", "fresh", "race", "blind", "outputs", "reply_tokens")
        if any(getattr(options, name) for name in own):
            raise InputError("--resume goes on with a run's own packs and models. Leave them out.")
        if not (run := Run.objects.named(options.resume)):
            raise InputError(f"There is no run {options.resume!r}. Use the id that it printed.")
        runs.resume_run(run, caps.from_flags(options))
        return run


def _revived(run: Run, options: Namespace) -> SuiteJob:
    if SuiteJob.objects.filter(run=run, error=INTERRUPTED).exists():
        runs.resume_run(run, caps.from_flags(options))
    return run.job


def _sent(given: list[str], version: PackVersion) -> Sent:
    sent: dict[str, Any] = {}
    for text in given:
        name, _, path = ("", "", text) if Path(text).is_file() else text.rpartition("=")
        found = read_outputs(path, None, version, name.strip())
        if twice := sent.keys() & found.keys():
            raise InputError(f"Two files hold outputs of {min(twice)}. Name each, as NAME=FILE.")
        sent |= found
    return sent


def _account(run: Run, began: datetime, is_fresh: bool) -> tuple[dict[str, Any], list[str]]:
    """What this command paid for, and what is left to do."""
    batches, spent = list(run.generations), run.calls.filter(sent__gte=began)
    calls, receipt, problems = spent.billed().count(), spent.receipt(), run.problems
    lines = [f"{count(calls, 'new call')}. {receipt.text()}" if calls else "No new call was made."]
    outputs = Document.objects.filter(generation__in=batches, call__sent__lt=began)
    earlier = Attempt.objects.filter(round__runs=run, finished__lt=began)
    if reused := outputs.count() + earlier.count():
        lines.append(f"Reused: {count(reused, 'stored output')}. To ask again, add --fresh.")
    if problems:
        how = f"assay eval --resume {run.short_id}" if is_fresh else "give the same command again"
        lines.append(f"The run is not complete. {' '.join(problems)} To go on: {how}")
    lines.append(f"To see this again: assay compare {run.short_id}")
    lines.append(f"To read the outputs, or send them to people: {link_of(run)}")
    facts: dict[str, Any] = {
        "run": str(run.pk),
        "url": link_of(run),
        "rounds": [str(pk) for pk in run.rounds.order_by("created").values_list("pk", flat=True)],
        "complete": not problems,
        "capped": run.job.capped if run.suite else any(job.capped for job in batches),
        "problems": problems,
        "calls": calls,
        "receipt": receipt.as_json(),
    }
    if run.suite:
        shown = ("name", "version", "flagged", "dropped", "saved")
        facts["suite"] = {key: run.suite[key] for key in shown} | {"tasks": suite_notes.tasks(run)}
    return facts, lines
