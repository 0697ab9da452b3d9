"""Show a text with the stretches that checks found fault with marked."""

from collections.abc import Iterable, Mapping

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from assay.results import CannotCheck
from assay_site.markup import characters
from packs.documentation.checks import Evidence, MetricResult


def faults(results: Mapping[str, MetricResult | CannotCheck], where: str) -> list[Evidence]:
    """The faults that have a place in the "document" or in the "source"."""
    checked = (result for result in results.values() if isinstance(result, MetricResult))
    return [
        each for result in checked for each in result.evidence if each.fault and each.where == where
    ]


def marked(text: str, evidence: Iterable[Evidence]) -> SafeString:
    """A <pre> block of the text. Where stretches overlap, the shortest is marked."""
    taken = bytearray(len(text))
    kept = []
    for each in sorted(evidence, key=lambda each: each.end - each.start):
        if 0 <= each.start < each.end <= len(text) and not any(taken[each.start : each.end]):
            taken[each.start : each.end] = b"\1" * (each.end - each.start)
            kept.append(each)
    kept.sort(key=lambda each: each.start)
    starts = [0, *(each.end for each in kept)]
    pieces = format_html_join(
        "",
        '{}<mark title="{}">{}</mark>',
        (
            (characters(text[at : e.start]), e.message, characters(text[e.start : e.end]))
            for at, e in zip(starts, kept, strict=False)
        ),
    )
    return format_html(
        '<pre class="code marked" tabindex="0"><code>{}{}</code></pre>',
        pieces,
        characters(text[starts[-1] :]),
    )
