from typing import Any

from django import template
from django.urls import reverse

from rating.gate.documents import holds_documents
from rating.models import Study

register = template.Library()

TABS = {
    "rating:study": "Overview",
    "rating:items": "Items",
    "rating:raters": "Raters",
    "rating:disagreements": "Disagreements",
    "rating:judges": "Judges",
    "calibration:study": "Calibration",
    "rating:scores": "Scores",
    "calibration:gate": "Gate",
    "rating:setup": "Set-up",
}
FOR_DOCUMENTS = ("rating:scores", "calibration:gate")


@register.simple_tag(takes_context=True)
def study_tabs(context: template.Context, study: Study) -> list[dict[str, Any]]:
    """The current tab is the one with the longest address that this page's starts with."""
    hidden = () if holds_documents(study) else FOR_DOCUMENTS
    urls = {
        text: reverse(view, args=[study.pk]) for view, text in TABS.items() if view not in hidden
    }
    above = [url for url in urls.values() if context["request"].path.startswith(url)]
    current = max(above, key=len, default="")
    return [{"text": text, "url": url, "current": url == current} for text, url in urls.items()]
