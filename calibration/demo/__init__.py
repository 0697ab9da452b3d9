"""This app's part of the demo."""

from collections.abc import Callable

from rich.console import RenderableType

from calibration.demo import audits, monitors


def populate(show: Callable[[RenderableType], None]) -> None:
    audits.populate(show)
    monitors.populate(show)
