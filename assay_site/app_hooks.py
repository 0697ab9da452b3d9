"""Reach a module that each app may supply, such as `demo`, by its name alone."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.conf import settings


def from_each_app(name: str) -> Iterator[ModuleType]:
    """The apps' modules of this name, in the order in which work flows."""
    for app in settings.ASSAY_APPS:
        if find_spec(f"{app}.{name}"):
            yield import_module(f"{app}.{name}")
