import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from django.urls import reverse

from assay.errors import InputError
from assay.results import CannotCheck
from assay_site import jobs
from assay_site.addresses import link_to
from assay_site.commands import AssayCommand, Output
from calibration.audits.verdicts import StudyAudit
from calibration.models import Tuning
from calibration.tuner.job import REWRITES, start_tuning
from rating.judges import production, roster
from rating.models import Criterion, JudgeRun, Rater, Study
from rounds.batch import caps
from rounds.models import Call


class Command(AssayCommand):
    help = "Mend a judge on development labels, and report its gain on held-out ones."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study", metavar="STUDY")
        add("--criterion", default="", metavar="NAME", help="default: where the judge does worst")
        add("--judge", default="", metavar="NAME", help="default: the best on development labels")
        add("--model", default="", help="provider:name, to add examples and rewrite the prompt")
        add("--rewrites", type=int, default=REWRITES, metavar="N", help="how many it may propose")
        add("--export", type=Path, metavar="FILE", help="write the judge's prompt or weights")
        caps.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        study = Study.objects.named(options.study)
        start = partial(
            start_tuning,
            study,
            criterion=_criterion(study, options.criterion.strip()),
            judge=roster.named(study, options.judge) if options.judge else None,
            model=options.model,
            rewrites=options.rewrites,
            cap=caps.from_flags(options),
        )
        tuning = jobs.finish(start, partial(self.wait, label="Tuning"))
        if not (tuning.criterion and tuning.judge):
            raise InputError(tuning.error)
        self.wait(JudgeRun.objects.filter(pk=tuning.follow_up_id or 0), "Repeats and probes")
        if options.export and tuning.result:
            _export(tuning.version or tuning.judge, options.export)
        return _report(tuning, tuning.criterion, tuning.judge)


def _criterion(study: Study, name: str) -> Criterion | None:
    criteria = list(study.rubric.criteria.all())
    found = next((c for c in criteria if c.name.casefold() == name.casefold()), None)
    if name and not found:
        known = ", ".join(map(str, criteria)) or "none"
        raise InputError(f"No criterion is named {name!r}. There are: {known}.")
    return found


def _export(rater: Rater, path: Path) -> None:
    try:
        path.write_text(json.dumps(production.exported(rater), indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. {rater} can be exported from its page."
        ) from None


def _report(tuning: Tuning, criterion: Criterion, judge: Rater) -> Output:
    why = f"{tuning.problem} Run the same command to go on: no answer is paid for twice."
    unfinished = dict.fromkeys(["before", "after", "gain"], CannotCheck(why).as_json())
    result: dict[str, Any] = tuning.result or unfinished | {
        "sentence": why,
        "adopted": False,
        "tried": [],
    }
    follow_up = JudgeRun.objects.filter(pk=tuning.follow_up_id or 0).first()
    calls = Call.objects.of(tuning) | (
        Call.objects.of(follow_up) if follow_up else Call.objects.none()
    )
    costs = StudyAudit(tuning.study, wait=True).costs(criterion).value
    lines = ["Simulated data."] * tuning.study.simulated + [result["sentence"]]
    if result["tried"]:
        lines += ["", f"Chosen on {result['chosen_on']:,} development labels, by kappa there:"]
        for way in result["tried"]:
            lines.append(f"  {way['method']:<24}{way['kappa']:5.2f}{'  chosen' * way['chosen']}")
        lines += [
            "",
            costs["sentence"],
            calls.receipt().text() if calls.exists() else "No call was made.",
        ]
    if follow_up and not follow_up.is_complete:
        lines.append(f"Its repeats and probes are unfinished. {follow_up.problem}")
    page = tuning.get_absolute_url()
    if version := tuning.version:
        named = f'--judge "{version.name} v{version.version}"'
        lines.append(
            f"`assay judge` audits it and `assay run-judge` has it rate more, with {named}."
        )
        page = reverse("calibration:version", args=[tuning.study_id, criterion.pk, version.pk])
    data = result | {
        "study": tuning.study.name,
        "simulated": tuning.study.simulated,
        "criterion": criterion.name,
        "judge": judge.label(),
        "version": version and version.label(),
        "complete": tuning.is_complete and (not follow_up or follow_up.is_complete),
        "capped": tuning.capped,
        "calls": calls.billed().count(),
        "receipt": calls.receipt(),
        "costs": costs,
    }
    passed = bool(data["complete"]) and "value" in result["after"]
    return Output(data, "\n".join([*lines, link_to(page)]), passed)
