"""Every target that a study is held to, as met, missed or undecided."""

from collections.abc import Iterator

from assay.results import Json, Verdict, estimate_from_json
from calibration.gate_validation.evaluation import status
from rating.scoring.composite import UNTESTED


def of_study(study: Json) -> Iterator[Json]:
    """The targets of the study's gate and judges, each with the study's name as its `subject`."""
    about = {"subject": study["name"], "simulated": study["simulated"]}
    for target in (*_of_gate(study["gate"]), *_of_judges(study)):
        yield about | target


def _of_gate(validation: Json | None) -> Iterator[Json]:
    if not (validation and validation["test"]):
        return
    gate = validation["gate"]
    void = gate["sentence"] if gate["validation"] == UNTESTED.validation else ""
    for each in validation["test"]["targets"]:
        target = _target(each["name"], each["title"], each["estimate"], each["target"], void=void)
        yield target | {"of": f"gate version {validation['version']}"}


def _of_judges(study: Json) -> Iterator[Json]:
    for row in study["judges"]:
        if row["replaced"]:
            continue
        who, on, bars = {"of": row["label"]}, f"on “{row['criterion']}”", study["thresholds"]
        void = row["lapsed"] and f"The audit has lapsed. {row['lapsed']}"
        agreement, kappa = row["findings"][0], row["kappa"]
        if agreement["verdict"] == Verdict.CANNOT_CHECK:  # Too few labels to rest a verdict on.
            kappa = {"cannot_check": agreement["explanation"]}
        target = _target("kappa", f"Kappa with people {on}", kappa, bars["min_kappa"], void=void)
        if target["status"] == "met" and agreement["verdict"] != Verdict.PASS:
            target |= {"status": "undecided", "note": f"The judge {agreement['headline']}."}
        yield who | target
        if (steady := row["repeatability"]) and steady["verdict"] != Verdict.CANNOT_CHECK:
            title, bar = f"Repeatability {on}", bars["min_repeatability"]
            yield who | _target("repeatability", title, steady["estimate"], bar, void=void)


def _target(name: str, title: str, estimate: Json, bar: float, *, void: str) -> Json:
    """`void` says why the measurement no longer holds. That undoes a success, never a miss."""
    found = status(estimate_from_json(estimate), bar)
    return {
        "name": name,
        "title": title,
        "target": bar,
        "estimate": estimate,
        "status": "undecided" if void and found == "met" else found,
        "note": void,
    }
