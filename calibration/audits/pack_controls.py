"""A pack's validation, read as its controls."""

from dataclasses import replace

from assay import controls
from assay.controls import Control, Controls
from assay.results import Verdict
from packs.models import PackVersion


def controls_of(version: PackVersion) -> Controls:
    """The fixture as the negative control, and the reference solution as the positive."""
    validation = version.latest_validation()
    if validation is None:
        advice = (
            f"{version} has not been validated. Press Validate on its page, or run "
            f"`assay validate {version.name}`."
        )
        return Controls([Control("negative", Verdict.CANNOT_CHECK, advice)])
    negative = Control(
        "negative",
        Verdict.CANNOT_CHECK,
        "The check gave no usable verdict on the untouched fixture.",
    )
    if (fails := validation.fixture_fails) is not None:
        words = f"The check {'fails' if fails else 'passes'} the untouched fixture of {version}."
        negative = replace(controls.negative_control(float(not fails), 1), explanation=words)
    positive = Control(
        "positive", Verdict.CANNOT_CHECK, "There is no verdict on a reference solution."
    )
    if (passes := validation.reference_passes) is not None:
        words = f"The check {'passes' if passes else 'fails'} the reference solution of {version}."
        positive = replace(controls.positive_control(float(passes)), explanation=words)
    return Controls([negative, positive])
