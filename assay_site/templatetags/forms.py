"""What every template has for its forms and their messages, without loading it."""

from typing import Any

from django import template

from assay_site.forms import Seen
from assay_site.input_errors import without_flags

register = template.Library()
register.filter(without_flags)


@register.simple_tag(takes_context=True)
def seen(context: template.Context, **stored: Any) -> str:
    """For a form with no `Form`: the stored values that its view is to compare with `Seen`."""
    return str(Seen(context["request"], stored))
