"""This app's part of the demo."""

from collections.abc import Callable

from rich.console import RenderableType

from calibration.demo import audits, gates, harsh, monitors, systems


def populate(show: Callable[[RenderableType], None]) -> None:
    harsh.populate(show)
    systems.populate(show)
    audits.populate(show)
    gates.populate(show)
    monitors.populate(show)
