"""What `assay score` prints, and its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from assay.results import estimate_from_json
from assay_site.addresses import link_to
from assay_site.commands import Output
from assay_site.plurals import count
from packs.documentation.matcher import Unmatched
from rating.documentation.checkouts import Checked
from rating.models import Scoring
from rating.scoring.composite import Decision, Gate, GateStatus
from rating.scoring.summary import counted, headline

WORST_SHOWN = 10
NO_JUDGE = (
    "No judge was named and no key is set. Name one with --judge provider:name, or pass "
    "--static-only."
)


def passes(documents: Sequence[Mapping[str, Any]], *, static_only: bool) -> bool:
    return bool(documents) and all(_passes(each, static_only=static_only) for each in documents)


def _passes(document: Mapping[str, Any], *, static_only: bool) -> bool:
    """A document whose names could not be checked has not passed the static checks."""
    if not static_only:
        return document["decision"] == Decision.PUBLISH
    return (
        document["decision"] != Decision.REJECT and document["checks"].get("integrity") is not None
    )


def gate_json(gate: Gate, standing: GateStatus) -> dict[str, Any]:
    """A gate's weights and thresholds with how far it is validated, as `--json` prints them."""
    return gate.as_json() | standing.as_json() | {"validated": standing.validation == "met"}


def judging_json(scoring: Scoring | None) -> dict[str, Any]:
    rater = scoring and scoring.rater
    stamps = ("name", "prompt", "model", "prompt_hash", "identity")
    return {
        "judge": {name: getattr(rater, name) for name in stamps} if rater else None,
        "rubric_version": scoring.rubric.version if scoring else None,
        "simulated": bool(scoring and scoring.study.simulated),
        "complete": scoring.is_complete if scoring else True,
        "error": (scoring and scoring.problem) or None,
        "calls": scoring.calls if scoring else 0,
        "receipt": scoring.receipt if scoring else None,
    }


def judging_lines(scoring: Scoring | None, *, static_only: bool) -> list[str]:
    if not (scoring and scoring.rater):
        return [] if static_only else [NO_JUDGE]
    if scoring.calls:
        cost = f"Calls: {scoring.calls:,}. {scoring.receipt.text()}"
    else:
        cost = "No new call was made." if scoring.judge else "Its ratings were imported."
    lines = [f"Judge: {scoring.rater}, on {', '.join(scoring.gate['criteria'])}. {cost}"]
    return lines + [f"{scoring.problem} Run the same command to go on."] * bool(scoring.problem)


def of_scoring(scoring: Scoring, *, enforce: bool, static_only: bool) -> Output:
    """With `enforce`, it passes only if every document does, and otherwise if it is complete."""
    summary, standing = scoring.summary, GateStatus(**scoring.standing)
    assert summary
    scores = scoring.scores.select_related("item").defer("item__text", "item__code")
    scores = scores.order_by("rank", "composite", "item__key")
    documents = [
        {"item": s.item.key, "symbol": s.subject, "system": s.item.system}
        | {name: getattr(s, name) for name in ("decision", "composite", "reason")}
        | {"checks": s.checks, "criteria": s.criteria}
        for s in scores.iterator()
    ]
    passed = passes(documents, static_only=static_only)
    lines = ["Simulated data."] * scoring.study.simulated
    lines += [headline(summary["decisions"], judged=bool(scoring.rater)), ""]
    if scoring.rater:
        lines += [*map(_system_line, summary["systems"]), ""]
    if worst := [each for each in documents if not _passes(each, static_only=not scoring.rater)]:
        lines += ["Worst first:", *map(_document_line, worst[:WORST_SHOWN]), ""]
    lines += [*judging_lines(scoring, static_only=static_only), standing.sentence]
    lines.append(link_to(scoring.get_absolute_url()))
    data = summary | judging_json(scoring)
    data |= {
        "study": scoring.study.name,
        "round": scoring.generation and str(scoring.generation.round_id),
        "gate": gate_json(Gate(**scoring.gate), standing),
        "passed": passed,
        "documents": documents,
    }
    return Output(data, "\n".join(lines), passed=passed if enforce else scoring.is_complete)


def _system_line(row: Mapping[str, Any]) -> str:
    composite = estimate_from_json(row["composite"]).text(digits=1)
    published = f"{row['decisions']['publish']:,} of {row['documents']:,} publish"
    return f"{row['system'] or 'All documents'}: {published}; mean composite {composite}"


def _document_line(row: Mapping[str, Any]) -> str:
    by = f" ({row['system']})" if row["system"] else ""
    return f"  {row['decision']:<9}{row['symbol']}{by}. {row['reason']}"


def of_checkout(
    documents: Sequence[Checked],
    unmatched: Sequence[Unmatched],
    gate: Gate,
    standing: GateStatus,
    scoring: Scoring | None,
    *,
    static_only: bool,
) -> Output:
    """`passed` is the gate's answer, whether or not the caller enforces it."""
    decisions = counted(each.ruling.decision for each in documents)
    rows = [d.as_json() | {"reasons": d.reasons(gate, judged=not static_only)} for d in documents]
    strays = [
        f"{each.file}:{each.line}: {'fails' if each.fault else 'not scored'}: {each.reason}"
        for each in unmatched
    ]
    faults = sum(each.fault for each in unmatched)
    lines = [*(reason for row in rows for reason in row["reasons"]), *strays]
    lines += [""] * bool(lines) + ["Simulated judge."] * bool(scoring and scoring.study.simulated)
    if documents:
        lines.append(headline(decisions, judged=bool(scoring and scoring.rater)))
        lines += judging_lines(scoring, static_only=static_only)
    if faults:
        lines.append(f"{count(faults, 'other place fails,other places fail')} the gate.")
    lines.append(standing.sentence)
    passed = passes(rows, static_only=static_only) and not faults
    data = judging_json(scoring) | {
        "gate": gate_json(gate, standing),
        "passed": passed,
        "decisions": decisions,
        "documents": rows,
        "unmatched": strays,
        "unmatched_faults": faults,
    }
    return Output(data, "\n".join(lines), passed)


def of_document(checked: Checked, gate: Gate) -> Output:
    """One document's static checks, each a number at the top of the JSON."""
    row = checked.as_json()
    reasons = checked.reasons(gate, judged=False)
    lines = []
    for name, result in checked.results.items():
        if (value := row["checks"][name]) is None:
            lines.append(f"{name:<12} {result}")
            continue
        lines.append(f"{name:<12} {value:.2f}  {getattr(result, 'summary', '')}")
        evidence = getattr(result, "evidence", ())
        places = ((checked.match.place(each), each.message) for each in evidence if each.fault)
        lines += dict.fromkeys(f"  {file}:{line}: {why}" for (file, line), why in places)
    is_rejected = checked.ruling.decision == Decision.REJECT
    lines.append(
        f"\nRejected. {checked.ruling.reason}"
        if is_rejected
        else "\nNot rejected. Without a judge, it cannot be cleared to publish."
    )
    data = row["checks"] | row | {"reasons": reasons, "evidence": checked.results}
    return Output(data, "\n".join(lines), passed=not is_rejected)
