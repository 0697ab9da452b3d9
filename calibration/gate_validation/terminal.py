"""A gate's validation on the command line."""

from argparse import ArgumentParser
from collections.abc import Iterator

from assay.results import Estimate, Json, estimate_from_json
from calibration.gate_validation.records import weights


def add_flags(parser: ArgumentParser) -> None:
    """Add the flags that say how much of a gate's validation to do."""
    add = parser.add_argument_group(
        "for a study of documents, whose gate takes --judge, --prompt and --criterion"
    ).add_argument
    add("--development-only", action="store_true", help="fit it, but do not look at the test split")
    add("--new-golden", action="store_true", help="freeze another golden set")
    add("--no-gate", action="store_true", help="leave the gate as it is")


def display(validation: Json) -> str:
    """A stored validation for a terminal: its sentence, the test split's result, then the fit."""
    if "cannot_check" in validation:
        return f"The gate cannot be validated. {validation['cannot_check']}"
    parts = [f"The gate, version {validation['version']}", validation["sentence"]]
    parts += _tested(validation["test"]) if validation["test"] else []
    return "\n".join([*parts, "", *_fitted(validation)])


def _tested(test: Json) -> Iterator[str]:
    yield ""
    for target in test["targets"]:
        percent = target["name"] == "repeatability"
        bar = f"{target['target']:.0%}" if percent else f"{target['target']:.2f}"
        figure = estimate_from_json(target["estimate"]).text(percent=percent)
        yield f"{target['status'].upper():<10} {target['title']}, at least {bar}: {figure}"
        if "why" in target:
            yield f"{'':<10} {target['why']}"
    yield f"\n{'On the test split':<46}{'Spearman':<21}{'Change':<23}Right calls"
    whole = {"title": "The composite", "spearman": test["spearman"], "change": None}
    for row in [whole | test["decisions"], *test["comparisons"], *test["ablations"]]:
        right = _brief(row.get("right"), percent=True)
        spearman, change = _brief(row["spearman"]), _brief(row["change"])
        yield f"{row['title']:<46}{spearman:<21}{change:<23}{right}".rstrip()


def _brief(stored: Json | None, *, percent: bool = False) -> str:
    if stored is None:
        return ""
    if isinstance(estimate := estimate_from_json(stored), Estimate):
        return "{} [{}, {}]".format(*estimate.figures(percent=percent)) + "~" * bool(estimate.rough)
    return "cannot check"


def _fitted(validation: Json) -> Iterator[str]:
    gate, fit = validation["gate"], validation["fit"]
    for is_judged, whose in ((False, "Static checks"), (True, f"Judge {validation['judge']}")):
        rows = (row for row in weights(validation) if row["is_judged"] == is_judged)
        yield f"{whose}: " + ", ".join(f"{row['name']} {row['fitted']:.2f}" for row in rows)
    yield f"Publish from {gate['publish']:g}; escalate below {gate['escalate']:g}."
    sizes = [
        f"{fit[s]['documents']:,} in {fit[s]['groups']:,} groups" for s in ("development", "test")
    ]
    yield f"Development: {sizes[0]}, Spearman {_brief(fit['spearman'])} there. Test: {sizes[1]}."
    if fit["unscored"]:
        yield f"Left out for want of a score: {fit['unscored']:,}."
    if not fit["sample"]["random"]:
        yield fit["sample"]["reason"]
    yield f"Looks at the test split: {validation['look_count']}."
    for look in validation["looks"][-10:]:
        when = look["at"][:16].replace("T", " ")
        yield (
            f"  version {look['version']}, {when} UTC, from {look['by']}: "
            f"{look['judge']} on {', '.join(look['predicts'])}, {_brief(look['spearman'])}"
        )
    if golden := validation["golden"]:
        yield f"Golden set: {golden['documents']} documents, {golden['hash'][:12]}."
