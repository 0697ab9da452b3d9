"""Calibrations on the command line: choosing what to calibrate, and printing it."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from assay.controls import Controls
from assay.errors import InputError
from assay.obligations import Ledger
from assay.results import Estimate, Verdict, estimate_from_json
from assay_site.commands import Output, given_flags
from calibration.audits import standards
from calibration.audits.conclusion import NO_JUDGE, Row, ranked, worst
from calibration.audits.verdicts import StudyAudit, own_systems, systems_named
from rating.models import Study

STATISTICS = ("kappa", "spearman", "kendall")


def add_flags(parser: ArgumentParser) -> None:
    """Add the flags that choose a study's judge, prompt, criterion, systems and rubric."""
    group = parser.add_argument_group("for a study")
    group.add_argument("--judge", metavar="NAME", help="only this judge")
    group.add_argument("--prompt", metavar="NAME", help="only this prompt")
    group.add_argument("--criterion", metavar="NAME", help="only this criterion")
    group.add_argument(
        "--without", metavar="SYSTEM", action="append", default=[], help="leave a system out"
    )
    group.add_argument("--rubric", type=int, metavar="N", help="an earlier rubric version")
    own = parser.add_mutually_exclusive_group()
    own.add_argument(
        "--own",
        metavar="SYSTEM",
        action="append",
        default=[],
        help="one that the judge wrote; a study keeps it for --judge, or else for every judge",
    )
    own.add_argument("--no-own", action="store_true", help="take back a study's --own")
    parser.add_argument(
        "--resample",
        choices=["groups", "items"],
        help="default: groups. Use items if they are fixed slices of the data, not a sample",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="the bootstrap's seed")
    parser.add_argument("--resamples", type=int, metavar="N", help="default 2000")
    standards.add_flags(parser)


def audit(study: Study, options: Namespace) -> StudyAudit:
    """The study's audit as the flags ask for it. This stores --own and --no-own."""
    rubric = None
    if options.rubric is not None:
        rubric = study.rubrics.filter(version=options.rubric).first()
        if rubric is None:
            raise InputError(f"{study} has rubric versions 1 to {study.rubric.version}.")
    scope = given_flags(options, "resample", "resamples", "seed")
    if without := systems_named(study, options.without):
        scope["without"] = without
    asked = StudyAudit(study, rubric, scope, standards.from_flags(options), wait=True)
    if options.own or options.no_own:
        own = own_systems(study, options.own)
        judges = [row["judge"] for row in chosen(asked.calibration().value["judges"], options)]
        standards.declare_own(study, dict.fromkeys(judges, own))
    return replace(asked)  # Without the settings that it has read.


def chosen(rows: Sequence[Row], options: Namespace) -> list[Row]:
    """The rows that --judge, --prompt and --criterion ask for."""
    found = list(rows)
    for name, wanted in given_flags(options, "judge", "prompt", "criterion").items():
        key, known = wanted.strip().casefold(), sorted({row[name] for row in found} - {""})
        found = [row for row in found if key in _spellings(row, name)]
        if not found:
            advice = f"There are: {', '.join(known)}." if known else "No judge has one."
            raise InputError(f"No {name} here is named {wanted!r}. {advice}")
    return found


def _spellings(row: Row, field: str) -> list[str]:
    if field != "judge":
        return [row[field].casefold()]
    plain = f"{row['judge']} ({row['prompt']})" if row["prompt"] else row["judge"]
    names = [row["judge"], row["label"], f"{row['judge']} v{row['judge_version']}", plain]
    return [name.casefold() for name in (*names, f"{plain} #{row['identity'][:6]}")]


def heading(calibration: Mapping[str, Any]) -> list[str]:
    """A line for each caveat: simulated data, and systems or raters that were left out."""
    lines = ["Simulated data."] if calibration["simulated"] else []
    if calibration["without"]:
        lines.append(f"Without the systems: {', '.join(calibration['without'])}.")
    if calibration["left_out"]:
        lines.append(f"Raters left out of the analysis: {', '.join(calibration['left_out'])}.")
    return lines


def title(row: Row) -> str:
    return f"{row['label']} on {row['criterion']}"


def audit_text(row: Row) -> str:
    """One judge's verdict, then its findings and failed controls, a line each."""
    findings = [*row["findings"], *filter(None, [row["repeatability"]])]
    findings += [row["slices"]] * (row["slices"]["verdict"] == Verdict.FAIL)
    findings += [
        control | {"title": f"{control['kind'].capitalize()} control"}
        for control in row["controls"]["controls"]
        if control["verdict"] == Verdict.FAIL
    ]
    lines = [f"  {f['title']}: {f['verdict']}. {f['explanation']}" for f in findings]
    return "\n".join([f"{title(row)}: {row['verdict']}. {row['sentence']}", *lines])


def _figures(stored: Mapping[str, Any]) -> str:
    """Kappa, Spearman and Kendall in columns, then n: one for each, where they differ."""
    cells, sizes = [], []
    for found in (estimate_from_json(stored[name]) for name in STATISTICS):
        if isinstance(found, Estimate):
            value, low, high = found.figures()
            cells.append(f"{value} [{low}, {high}]{'~' if found.rough else ''}")
            sizes.append(f"{found.n:,}")
        else:
            cells.append("cannot check")
    return _columns(*cells, ", ".join(sizes if len(set(sizes)) > 1 else sizes[:1]))


def _columns(*cells: str) -> str:
    return ("  " + "".join(f"{cell:<22}" for cell in cells)).rstrip()


def display(calibration: Mapping[str, Any]) -> str:
    """A study's audit for a terminal: its sentence, then a table of judges for each criterion."""
    parts = [calibration["sentence"], *heading(calibration)]
    for people in calibration["humans"]:
        rows = ranked([r for r in calibration["judges"] if r["criterion"] == people["criterion"]])
        alpha = estimate_from_json(people["alpha"])
        parts += ["", f"{people['criterion']}: alpha among people ({people['level']}) {alpha}"]
        if rows:
            parts += [*_table(rows, people), *_remarks(rows, people)]
    stamps = calibration["stamps"]
    parts.append(
        f"\n95% intervals resample {stamps['resampled']}; ~ marks a rough one. Rubric version "
        f"{stamps['rubric_version']}, data {stamps['data_hash'][:12]}, seed {stamps['seed']}."
    )
    return "\n".join(parts)


def _table(rows: Sequence[Row], people: Mapping[str, Any]) -> Iterator[str]:
    """A name has a line of its own, as names run long."""
    yield _columns(*map(str.capitalize, STATISTICS), "n")
    for row in rows:
        why = f" ({row['why'].lower()})" if row["why"] else ""
        yield f"{row['label']}: {'LAPSED' if row['lapsed'] else row['verdict'] + why}"
        yield _figures(row)
    if "value" in people["alpha"]:
        yield from ("People with each other", _figures(people["ceiling"]))


def _remarks(rows: Sequence[Row], people: Mapping[str, Any]) -> Iterator[str]:
    reasons = (row[name].get("cannot_check") for row in rows for name in ("kappa", "spearman"))
    yield from (f"  Cannot check: {reason}" for reason in dict.fromkeys(filter(None, reasons)))
    if people["note"]:
        yield f"  {people['note']}"
    if people["sample"]["weighted"]:
        yield "  Each item is weighted by its chance of being drawn."
    for row in rows:
        counts = {"unscored": row["unscored"], "outside the scale": row["strays"] * row["on_scale"]}
        facts = [f"{count:,} {what}" for what, count in counts.items() if count]
        if row["ties"]:
            singly = (f"{n} {estimate_from_json(k)}" for n, k in row["kappa_by_rater"].items())
            facts.append(
                f"kappa keeps {row['ties']:,} on which people tie; against {'; '.join(singly)}"
            )
        if facts:
            yield f"  {row['label']}: {', '.join(facts)}."
        if note := row["held_out"]["note"]:
            yield f"  {row['label']}: {note}"
    if scores := rows[0]["corrected"]:
        yield f"  Corrected scores, with {rows[0]['label']}:"
        for each in scores[:1] if scores[0].get("not_random") else scores:
            name = "" if each.get("not_random") else f"{each['system'] or 'all items'}: "
            yield f"    {name}{each['text']}"


def current(calibration: Mapping[str, Any], options: Namespace) -> list[Row]:
    """The chosen rows, less the judges that a newer one of the same name has replaced."""
    return chosen([row for row in calibration["judges"] if not row["replaced"]], options)


def gate(calibration: Mapping[str, Any], options: Namespace) -> tuple[list[Row], Row]:
    """The judges asked about, and the verdict, sentence and kappa of the worst.

    Asked about the whole study, it does not pass over a criterion that only people have rated.
    """
    rows = current(calibration, options)
    judged = {row["criterion"] for row in rows}
    bare = [h["criterion"] for h in calibration["humans"] if h["items"]]
    bare = [name for name in bare if name not in judged]
    found = list(rows)
    if not rows or (bare and not given_flags(options, "judge", "prompt", "criterion")):
        why = f"No judge has rated {', '.join(bare)}. Run one, or ask about one judge or criterion."
        why = why if rows else NO_JUDGE
        kappa = {"cannot_check": why}
        found.append({"verdict": Verdict.CANNOT_CHECK, "sentence": why, "kappa": kappa})
    verdict = worst(row["verdict"] for row in found)
    weakest = next(row for row in found if row["verdict"] == verdict)
    return rows, {name: weakest[name] for name in ("verdict", "sentence", "kappa")}


def rulings(
    calibration: Mapping[str, Any], options: Namespace, of: Callable[[Row], Controls | Ledger]
) -> Output:
    """The controls or the ledger of each chosen judge."""
    found = [(row, of(row)) for row in current(calibration, options)]
    verdict = worst(each.verdict() for _, each in found)
    names = ("judge", "prompt", "criterion")
    judges = [{name: row[name] for name in names} | each.as_json() for row, each in found]
    texts = [f"{title(row)}\n{each.text()}" for row, each in found] or [f"{verdict}. {NO_JUDGE}"]
    about = {name: calibration[name] for name in ("study", "simulated", "left_out", "without")}
    ok = verdict == Verdict.PASS
    data = about | {"verdict": verdict, "ok": ok, "judges": judges}
    return Output(data, "\n\n".join(heading(calibration) + texts), ok)
