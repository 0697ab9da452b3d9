"""A stored validation as plain JSON, and in words. Nothing here computes or looks again."""

from assay.results import Estimate, Json, estimate_from_json
from rating.documentation.setups import standing_with, version_in_force
from rating.documentation.terminal import gate_json
from rating.models import GateVersion, Study
from rating.scoring.composite import Gate, GateStatus

VERSION = 1
LOOKS_LISTED = 50


def validation_of(study: Study, version: GateVersion | None = None) -> Json | None:
    """By default of the gate in force. None if no gate was ever fitted here."""
    version = version or version_in_force(study)
    if version is None or version.fit is None:
        return None
    gate, golden = Gate(**version.gate), study.golden_sets.order_by("pk").last()
    looked = study.gate_versions.exclude(looked_at=None).select_related("rater")
    looked = looked.order_by("-looked_at", "-number")
    standing = standing_with(version, version.rater)
    return {
        "format": VERSION,
        "study": study.name,
        "simulated": study.simulated,
        "publishable": study.publishable,
        "version": version.number,
        "sentence": _sentence(version, gate, standing),
        "judge": str(version.rater),
        "gate": gate_json(gate, standing),
        "fit": version.fit,
        "test": version.test,
        "look_count": looked.count(),
        "looks": [_look(each) for each in looked[:LOOKS_LISTED]][::-1],
        "golden": {"hash": golden.hash, "documents": len(golden.documents)} if golden else None,
    }


def weights(validation: Json) -> list[Json]:
    """A row for each component, with its starting and its fitted weight."""
    gate, start = validation["gate"], validation["fit"]["starting"]
    return [
        {"name": name, "is_judged": part == "criteria", "starting": start[part].get(name, 0)}
        | {"fitted": weight}
        for part in ("checks", "criteria")
        for name, weight in sorted(gate[part].items(), key=lambda each: (-each[1], each[0]))
    ]


def _look(version: GateVersion) -> Json:
    assert version.test and version.looked_at
    return {
        "version": version.number,
        "at": version.looked_at.isoformat(timespec="seconds"),
        "by": version.looked_by,
        "judge": str(version.rater),
        "predicts": version.gate["predicts"],
        "spearman": version.test["spearman"],
    }


def _sentence(version: GateVersion, gate: Gate, standing: GateStatus) -> str:
    if version.test is None:
        return standing.sentence
    target = version.test["targets"][0]
    if "cannot_check" in target["estimate"]:
        return (
            f"The composite cannot be checked against people. {target['estimate']['cannot_check']}"
        )
    people = "simulated people" if version.study.simulated else "people"
    alone = estimate_from_json(version.test["comparisons"][0]["spearman"])
    beside = f" The judge alone reaches {alone}." if isinstance(alone, Estimate) else ""
    why = f" {target['why']}" if "why" in target else ""
    return (
        f"On held-out documents, the composite agrees with {people} on {', '.join(gate.predicts)} "
        f"at Spearman {estimate_from_json(target['estimate'])}. The target of "
        f"{target['target']:.2f} is {target['status']}.{why}{beside}"
    )
