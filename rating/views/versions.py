"""Which version of its rubric a study's page is about."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from rating.models import Rubric, Study


def rubric_asked(request: HttpRequest, study: Study) -> Rubric:
    """The one that `?version=` names, or else the current one."""
    asked = request.GET.get("version", "")
    if asked.isdecimal() and len(asked) < 9:
        return get_object_or_404(study.rubrics, version=int(asked))
    return study.rubric
