"""Tags and filters that every template has without loading them."""

import json
from collections.abc import Mapping
from typing import Any

from django import template
from django.core.serializers.json import DjangoJSONEncoder
from django.template.defaultfilters import stringfilter
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from assay import figures
from assay.results import CannotCheck, Estimate, estimate_from_json
from assay_site import markup
from assay_site.charts import Chart
from assay_site.models import Role

register = template.Library()
register.filter(figures.decimals)
register.filter("characters", stringfilter(markup.characters))
register.filter("written", stringfilter(markup.written))
register.filter("excerpt", stringfilter(markup.excerpt))
register.filter("markdown", markup.markdown)
register.filter("highlight", markup.highlight)
for written in (figures.number, figures.percent, figures.dollars, figures.tokens, figures.duration):
    register.filter(written)

VERDICT_TONES = {"PASS": "good", "PROVISIONAL": "warn", "FAIL": "bad", "CANNOT_CHECK": "unknown"}


@register.inclusion_tag("site/estimate.html")
def estimate(
    value: Estimate | CannotCheck | Mapping[str, Any],
    percent: bool = False,
    digits: int | None = None,
    brief: bool = False,
) -> dict[str, Any]:
    """An estimate with its interval and n. In a table, `brief` folds a refusal's reason."""
    result = estimate_from_json(value) if isinstance(value, Mapping) else value
    if isinstance(result, CannotCheck):
        return {"reason": result.reason, "brief": brief}
    return {"estimate": result, "figures": result.figures(percent=percent, digits=digits)}


@register.simple_tag
def verdict(value: str) -> SafeString:
    words = value.replace("_", " ").capitalize()
    return format_html('<span class="badge {}">{}</span>', VERDICT_TONES[value], words)


@register.simple_tag
def chart(figure: Chart) -> SafeString:
    """The page must also include "site/chart_scripts.html" in its `scripts` block."""
    return format_html(
        '<div class="chart" role="img" aria-label="{0}" style="height: {1}px" data-figure="{2}">'
        "<noscript>{0}</noscript></div>",
        figure.description,
        figure.height,
        json.dumps({"data": figure.data, "layout": figure.layout}, cls=DjangoJSONEncoder),
    )


@register.simple_block_tag
def fold(
    content: str, name: str, title: str, gist: str = "", *, unfolded: Any = False
) -> SafeString:
    """A part of a page under its `title` and a few words of `gist`. `#name` links to it."""
    return format_html(
        '<details class="fold"{}><summary><h2>{}</h2> <span class="muted">{}</span></summary>'
        '<div id="{}">{}</div></details>',
        " open" if unfolded else "",
        title,
        gist,
        name,
        content,
    )


@register.simple_block_tag
def next_step(content: SafeString) -> str:
    """What to do about a page's answer, as it follows "Next:". Nothing, if `content` is blank."""
    return format_html('<p class="next"><b>Next:</b> {}</p>', content) if content.strip() else ""


@register.simple_tag(takes_context=True)
def ask(context: template.Context, role: str) -> str:
    """Goes before a step that needs `role`, so that a reader without it learns who can take it."""
    if context["request"].user.role >= Role[role.upper()]:
        return ""
    return "ask an admin to " if role == "admin" else f"ask a {role} to "


@register.inclusion_tag("site/nav_link.html", takes_context=True)
def nav_link(context: template.Context, view: str, text: str, *beneath: str) -> dict[str, Any]:
    """A link that is marked as current on its own page, the pages below it and `beneath`."""
    url, path = reverse(view), context["request"].path
    current = path == url if url == "/" else path.startswith((url, *beneath))
    return {"url": url, "text": text, "current": current}
