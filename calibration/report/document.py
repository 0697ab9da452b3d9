"""A report as HTML: one file that needs nothing else, and the same text for the site's page."""

from base64 import b64encode
from datetime import date
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from assay.results import Json

STYLES = ("site/base.css", "site/components.css", "site/comparison.css", "calibration/report.css")


def body(report: Json, written: date, *, opening_only: bool = False) -> SafeString:
    """The report as HTML without a page around it, or with `opening_only` just its first part."""
    context = {"report": report, "written": written, "opening_only": opening_only}
    return render_to_string("calibration/report/body.html", context)


def standalone(report: Json, text: SafeString) -> str:
    """`text` is the report's `body`."""
    icon = f"data:image/svg+xml;base64,{b64encode(_static('site/icon.svg')).decode()}"
    styles = b"".join(map(_static, STYLES)).decode().replace("icon.svg", icon)
    context = {"report": report, "body": text, "styles": mark_safe(styles), "icon": icon}
    return render_to_string("calibration/report/file.html", context)


def _static(name: str) -> bytes:
    return Path(str(finders.find(name))).read_bytes()
