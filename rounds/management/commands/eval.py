from argparse import ArgumentParser, Namespace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from assay.errors import InputError
from assay.tables import read_table
from assay_site import comparison_flags
from assay_site.commands import AssayCommand, Output
from assay_site.plurals import count
from packs.kinds import kind_named
from packs.models import PackVersion
from packs.store import require_valid
from packs.suites import suite_of
from rounds import runs, suite_runs
from rounds.batch import caps
from rounds.figures import spending
from rounds.management.run_board import link_of
from rounds.management.run_comparison import compared
from rounds.models import Attempt, Call, Document, Generation, Run
from rounds.models.calls import job_name
from rounds.sent_outputs import OUTPUT_COLUMNS, outputs_in
from rounds.start import Sent


class Command(AssayCommand):
    help = (
        "Run each prompt with each model on a pack's cases, grade the outputs, and compare. "
        "Run it again to go on: no call is paid for twice."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "packs", metavar="PACK", nargs="*", help="a pack's folder or name, or a folder of packs"
        )
        add("--models", "--model", metavar="A,B", action="append", help="provider:name of each")
        add("--n", "-n", type=int, metavar="N", help="answer each case N times")
        add("--limit", type=int, metavar="N", help="only the first N cases of each pack")
        add("--race", action="store_true", help="code packs: drop a model that is clearly worse")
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
        if run.suite:
            with self.progress("Tasks") as tell:
                suite_runs.advance(run, caps.from_flags(options), tell)
        for job in run.generations.select_related("round__pack"):
            self.wait(Generation.objects.filter(pk=job.pk), job.round.pack.name)
        self.wait(Attempt.objects.filter(round__runs=run), "Attempts")
        facts, lines = _account(run, began, is_fresh=options.fresh or bool(options.resume))
        output = compared(run, options, lines)
        return Output(facts | output.data, output.display, output.passed and facts["complete"])

    def started(self, options: Namespace) -> Run:
        if not options.packs:
            raise InputError("Name a pack. `assay init NAME --dataset FILE` writes one.")
        suite = suite_of(options.packs, self.note)
        versions = suite.versions
        sent, cap = _sent(options.outputs, versions[0]), caps.from_flags(options)
        systems = list(sent)
        for version in versions if options.models or not sent else ():
            systems += (own := runs.systems_of(version, options.models))
            if clash := set(own) & set(sent):
                raise InputError(f"{min(clash)} names both a model and sent outputs. Rename those.")
        if options.baseline:
            runs.baseline_among(options.baseline, systems)
        is_code = not sent and all(kind_named(version.kind).in_workspace for version in versions)
        if options.race and not is_code:
            raise InputError("--race takes code packs only.")
        if options.limit is not None and is_code:
            raise InputError("--limit picks a pack's cases, and a code pack has one. Leave it out.")
        start = partial(
            runs.start_run, limit=options.limit, cap=cap, fresh=options.fresh, sent=sent
        )
        with self.progress("Validating"):
            for version in versions:
                runs.require_gradable(version)
                require_valid(version)
        if is_code:
            how = {"race": options.race, "fresh": options.fresh, "max_tokens": options.reply_tokens}
            run = suite_runs.plan_run(suite, options.models, options.n, **how)
        else:
            for note in suite.notes:
                self.note(note)
            run = start(versions, options.models, options.n, max_tokens=options.reply_tokens)
        self.note(f"Working on {run}.")
        return run

    def resumed(self, options: Namespace) -> Run:
        own = ("packs", "models", "n", "limit", "fresh", "race", "outputs", "reply_tokens")
        if any(getattr(options, name) for name in own):
            raise InputError("--resume goes on with a run's own packs and models. Leave them out.")
        if not (run := Run.objects.named(options.resume)):
            raise InputError(f"There is no run {options.resume!r}. Use the id that it printed.")
        runs.resume_run(run, caps.from_flags(options))
        return run


def _sent(given: list[str], version: PackVersion) -> Sent:
    sent: dict[str, Any] = {}
    for text in given:
        name, _, path = ("", "", text) if Path(text).is_file() else text.rpartition("=")
        found = outputs_in(read_table(path, expect=["id", *OUTPUT_COLUMNS]), version, name.strip())
        if twice := sent.keys() & found.keys():
            raise InputError(f"Two files hold outputs of {min(twice)}. Name each, as NAME=FILE.")
        sent |= found
    return sent


def _account(run: Run, began: datetime, is_fresh: bool) -> tuple[dict[str, Any], list[str]]:
    """What this command paid for, and what is left to do."""
    jobs = list(run.generations)
    attempts = Attempt.objects.filter(round__runs=run).values_list("pk", flat=True)
    names = [job_name(Generation, job.pk) for job in jobs] + [
        job_name(Attempt, a) for a in attempts
    ]
    spent = Call.objects.filter(job__in=names, sent__gte=began)
    calls, receipt, problems = spent.billed().count(), spent.receipt(), run.problems
    lines = [
        f"{count(calls, 'new call')}. {spending(receipt)}" if calls else "No new call was made."
    ]
    outputs = Document.objects.filter(generation__in=jobs, call__sent__lt=began)
    earlier = Attempt.objects.filter(round__runs=run, finished__lt=began)
    if reused := outputs.count() + earlier.count():
        lines.append(f"Reused: {count(reused, 'stored output')}. To ask again, add --fresh.")
    if problems:
        how = f"assay eval --resume {run.short_id}" if is_fresh else "give the same command again"
        lines.append(f"The run is not complete. {' '.join(problems)} To go on: {how}")
    lines.append(f"To see this again: assay compare {run.short_id}")
    lines.append(f"To read the outputs, or send them to people: {link_of(run)}")
    facts = {
        "run": str(run.pk),
        "url": link_of(run),
        "rounds": [str(pk) for pk in run.rounds.order_by("created").values_list("pk", flat=True)],
        "complete": not problems,
        "capped": any(job.capped for job in jobs) or suite_runs.CAPPED in " ".join(problems),
        "problems": problems,
        "calls": calls,
        "receipt": receipt.as_json(),
    }
    return facts | ({"suite": run.suite} if run.suite else {}), lines
