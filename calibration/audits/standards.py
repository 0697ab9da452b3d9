"""Where thresholds come from: flags outrank a study's settings, which outrank the environment."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from django.db import transaction

from assay.errors import InputError
from assay.judge.thresholds import Thresholds
from assay_site.commands import given_flags
from assay_site.models import LogEntry
from calibration.models import AuditSettings, Headline
from rating.models import Study

PREFIX = "ASSAY_AUDIT_"


def thresholds(*overrides: Mapping[str, float]) -> Thresholds:
    """The site's thresholds, with each of `overrides` laid over them in turn."""
    bars: dict[str, float] = {}
    for name in Thresholds.meanings():
        if text := os.environ.get(PREFIX + name.upper(), "").strip():
            try:
                bars[name] = float(text)
            except ValueError:
                raise InputError(f"{PREFIX}{name.upper()} is {text!r}, not a number.") from None
    for override in overrides:
        bars.update(override)
    return Thresholds.of(bars)


def settings_of(study: Study) -> AuditSettings:
    """The study's own settings. They are unsaved if it has none."""
    return AuditSettings.objects.filter(study=study).first() or AuditSettings(study=study)


@transaction.atomic
def declare(study: Study, by: object, action: str, detail: str = "", **settings: object) -> None:
    """Change these fields of the study's settings, and log that `by` did `action`."""
    AuditSettings.objects.update_or_create(study=study, defaults=settings)
    Headline.objects.filter(study=study).delete()
    LogEntry.record(by, action, study, detail)


def declare_slices(study: Study, declared: bool, by: object = None) -> None:
    """Record the owner's word on whether the groups are fixed parts of the data."""
    if settings_of(study).groups_are_slices != declared:
        what = "slices" if declared else "a sample"
        declare(study, by, f"declared the groups to be {what} in", groups_are_slices=declared)


def declare_own(study: Study, by_judge: Mapping[str, Sequence[str]], by: object = None) -> None:
    """Record which systems each of these judges wrote. Other judges keep theirs."""
    before = settings_of(study).own_systems
    own = {name: sorted(each) for name, each in {**before, **by_judge}.items() if each}
    if own != before:
        detail = "; ".join(f"{name}: {', '.join(each)}" for name, each in own.items()) or "none"
        declare(study, by, "said which systems the judges wrote in", detail, own_systems=own)


def add_flags(parser: ArgumentParser) -> None:
    """Add a flag for each threshold, such as --min-kappa."""
    group, defaults = parser.add_argument_group("thresholds"), Thresholds().as_json()
    for name, meaning in Thresholds.meanings().items():
        words = f"{meaning[0].lower()}{meaning[1:]} (default {defaults[name]:g})"
        group.add_argument("--" + name.replace("_", "-"), type=float, metavar="X", help=words)


def from_flags(options: Namespace) -> dict[str, float]:
    """The thresholds that were given on the command line, by name."""
    return given_flags(options, *Thresholds.meanings())
