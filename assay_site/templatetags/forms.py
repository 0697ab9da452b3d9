"""A tag that every template has without loading it."""

from typing import Any

from django import template

from assay_site.forms import Seen

register = template.Library()


@register.simple_tag(takes_context=True)
def seen(context: template.Context, **stored: Any) -> str:
    """For a form with no `Form`: the stored values that its view is to compare with `Seen`."""
    return str(Seen(context["request"], stored))
