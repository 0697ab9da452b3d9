from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from textwrap import shorten

from assay.errors import InputError
from assay.results import estimate_from_json
from assay.tables.reader import read_bytes, read_text
from assay_site import jobs
from assay_site.commands import AssayCommand, Output
from rating.judges import repeatability, roster, unscored
from rating.judges.identity import REPLY_TOKENS, Judge, judge_behind
from rating.judges.refusals import refusal_note, refused_settings
from rating.judges.runs import ask_again, start_run
from rating.models import JudgeRun, Study
from rounds.batch import caps
from rounds.models import Call


class Command(AssayCommand):
    help = "Have a judge rate a study. Run it again to go on: nothing is rated or paid for twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        which = parser.add_mutually_exclusive_group(required=True).add_argument
        which("--model", help="provider:name")
        which("--judge", metavar="NAME", help='or one of the study\'s own, such as "grader v2"')
        add("--name", default="", help="what to call the judge (default: its model)")
        add("--repeats", type=int, default=3, metavar="N")
        add("--no-probes", action="store_true", help="do not swap, pad or reword")
        add("--only-rated", action="store_true", help="only the items that people rated")
        add("--template", type=Path, metavar="FILE", help="your own prompt, with {{text}} in it")
        add("--verdict-field", default="", metavar="NAME", help="where its JSON holds the verdict")
        add("--verdict-pattern", default="", metavar="REGEX", help="or where its prose does")
        add("--ask-again", action="store_true", help="ask only for the replies that are unscored")
        add("--criterion", default="", metavar="NAME", help="default: all")
        add("--temperature", type=float)
        add("--reply-tokens", type=int, default=REPLY_TOKENS, metavar="N")
        caps.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        study = Study.objects.named(options.study)
        judge = stored_judge(study, options) if options.judge else judge_from(options)
        cap = caps.from_flags(options)
        if options.ask_again:
            start = partial(ask_again, study, judge, cap)
        else:
            plan = {"repeats": options.repeats, "only_rated": options.only_rated}
            start = partial(start_run, study, judge, probes=not options.no_probes, cap=cap, **plan)
        return report(jobs.finish(start, partial(self.wait, label="Judging")))


def stored_judge(study: Study, options: Namespace) -> Judge:
    own = ("name", "template", "verdict_field", "verdict_pattern", "criterion")
    if any(getattr(options, name) for name in own) or options.temperature is not None:
        raise InputError("--judge runs a judge as it is. To change one, give --model and --name.")
    rater = roster.named(study, options.judge)
    if not (judge := judge_behind(rater, or_blend=True)):
        raise InputError(
            f"{rater} rated elsewhere, so it cannot be asked. Import more of its ratings."
        )
    return judge


def judge_from(options: Namespace) -> Judge:
    if options.reply_tokens < 1 or not 0 <= (options.temperature or 0) <= 2:
        raise InputError("--reply-tokens must be at least 1, and --temperature from 0 to 2.")
    template = (
        read_text(read_bytes(options.template)).text.replace("\r\n", "\n")
        if options.template
        else ""
    )
    sampling = {"temperature": options.temperature, "max_tokens": options.reply_tokens}
    return Judge(
        options.model,
        options.name,
        template,
        options.verdict_field,
        options.criterion,
        sampling,
        options.verdict_pattern,
    )


def report(run: JudgeRun) -> Output:
    receipt = Call.objects.of(run).receipt()
    criteria = repeatability.of(run, wait=True).value
    lines = [f"{run.rater} gave {run.ratings:,} new ratings; {run.unscored:,} are unscored."]
    if example := (blank := unscored.of(run.rater, run.run)).last():
        lines.append(f"For example: {shorten(example.raw, 200, placeholder='…')}")
        lines.append(f"--ask-again asks once more for what is unscored: {blank.count():,} in all.")
    if refusal := refusal_note(run.rater):
        lines.append(refusal)
    if run.ratings:
        lines.append(receipt.text())
    for row in criteria:
        share = estimate_from_json(row["repeatability"]).text(percent=True)
        lines.append(f"Repeatability on {row['criterion']}: {share}")
    if run.is_complete:
        lines.append("`assay calibrate` measures it against people.")
    else:
        lines.append(
            f"{run.problem} {run.progress_done:,} of {run.progress_total:,} calls are done."
        )
        lines.append("Run the same command to go on.")
    data = {
        "judge": run.rater.name,
        "identity": run.rater.identity,
        "complete": run.is_complete,
        "capped": run.capped,
        "error": run.error or None,
        "ratings": run.ratings,
        "unscored": run.unscored,
        "refused_settings": refused_settings(run.rater),
        "receipt": receipt,
        "criteria": criteria,
    }
    return Output(data, "\n".join(lines), passed=run.is_complete)
