from typing import Any

from django import template
from django.db.models import Exists, Max, OuterRef
from django.urls import reverse

from rating import rubrics
from rating.documentation.documents import holds_documents
from rating.models import Criterion, Rater, Rating, Rubric, Study

register = template.Library()

TABS = {
    "rating:study": "Overview",
    "calibration:systems": "Systems",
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


@register.inclusion_tag("rating/nav.html", takes_context=True)
def study_nav(context: template.Context, study: Study, rubric: Rubric | None) -> dict[str, Any]:
    """The study's tabs and, on a page about one version of its rubric, the way to the others."""
    request = context["request"]
    hidden = () if holds_documents(study) else FOR_DOCUMENTS
    urls = {
        text: reverse(view, args=[study.pk]) for view, text in TABS.items() if view not in hidden
    }
    # The current tab is the one with the longest address that this page's starts with.
    here = max((url for url in urls.values() if request.path.startswith(url)), key=len, default="")
    written = study.rubrics.filter(Exists(Criterion.objects.filter(rubric=OuterRef("pk"))))
    versions = sorted(written.values_list("version", flat=True))
    is_current = not rubric or rubric.version >= max(versions, default=0)
    query = "" if is_current or not rubric else f"?version={rubric.version}"
    tabs = [{"text": t, "url": url + query, "current": url == here} for t, url in urls.items()]
    nav = {"study": study, "tabs": tabs, "csrf_token": context.get("csrf_token")}
    if not rubric or len(versions) < 2:
        return nav
    is_skips = request.resolver_match.url_name == "skips"
    nav |= {"rubric": rubric, "versions": versions, "here": request.path if is_skips else here}
    if is_current and (rated := _last_rated(study)) and rated != rubric.version:
        can_clarify = request.user.can_maintain and rubrics.could_clarify(rubric)
        nav |= {"rated_under": rated, "could_clarify": can_clarify}
    return nav


def _last_rated(study: Study) -> int | None:
    """The latest version that a person has given a rating under."""
    people = study.raters.filter(kind=Rater.Kind.HUMAN)
    rated = Exists(Rating.objects.filter(criterion=OuterRef("pk"), rater__in=people))
    criteria = Criterion.objects.filter(rated, rubric__study=study)
    return criteria.aggregate(last=Max("rubric__version"))["last"]
