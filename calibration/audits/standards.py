"""Where thresholds come from: flags outrank a study's settings, which outrank the environment."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from django.db import transaction

from assay.errors import InputError
from assay.judge.thresholds import Thresholds
from assay_site.models import LogEntry
from calibration.models import AuditSettings, Headline
from rating.models import Study

PREFIX = "ASSAY_AUDIT_"


def thresholds(*overrides: Mapping[str, float]) -> Thresholds:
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


@transaction.atomic
def declare_slices(study: Study, declared: bool, by: object = None) -> None:
    """Record the owner's word on whether the groups are fixed parts of the data."""
    settings, _ = AuditSettings.objects.get_or_create(study=study)
    if settings.groups_are_slices != declared:
        settings.groups_are_slices = declared
        settings.save(update_fields=["groups_are_slices"])
        Headline.objects.filter(study=study).delete()
        what = "slices" if declared else "a sample"
        LogEntry.record(by, f"declared the groups to be {what} in", study)


@transaction.atomic
def declare_own(study: Study, by_judge: Mapping[str, Sequence[str]], by: object = None) -> None:
    """Record which systems each of these judges wrote. Other judges keep theirs."""
    settings, _ = AuditSettings.objects.get_or_create(study=study)
    own = {
        name: sorted(each) for name, each in {**settings.own_systems, **by_judge}.items() if each
    }
    if own != settings.own_systems:
        settings.own_systems = own
        settings.save(update_fields=["own_systems"])
        Headline.objects.filter(study=study).delete()
        detail = "; ".join(f"{name}: {', '.join(each)}" for name, each in own.items())
        LogEntry.record(by, "said which systems the judges wrote in", study, detail or "none")


def add_flags(parser: ArgumentParser) -> None:
    group, defaults = parser.add_argument_group("thresholds"), Thresholds().as_json()
    for name, meaning in Thresholds.meanings().items():
        words = f"{meaning[0].lower()}{meaning[1:]} (default {defaults[name]:g})"
        group.add_argument("--" + name.replace("_", "-"), type=float, metavar="X", help=words)


def from_flags(options: Namespace) -> dict[str, float]:
    given = {name: getattr(options, name, None) for name in Thresholds.meanings()}
    return {name: value for name, value in given.items() if value is not None}
