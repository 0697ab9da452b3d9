from collections.abc import Iterable, Sequence
from typing import Any

from django import template
from django.db.models import Count, Q, QuerySet, Sum
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from assay.errors import InputError
from assay_site.markup import characters
from packs.dataset.format import Dataset, dataset_of
from packs.models import PackVersion, StoredPack
from rounds import grades
from rounds.batch.caps import CapForm
from rounds.board.values import BoardCase
from rounds.board.white_space import UNSEEN, sign
from rounds.models import Batch, Document, Exposure, Round, Run
from rounds.outcomes import Outcome
from rounds.providers.catalogue import saved_servers

CASES_SHOWN = 3

register = template.Library()
register.filter("reasons", grades.reasons)


@register.inclusion_tag("rounds/batch/resume.html", takes_context=True)
def resume_form(context: template.Context, job: Batch, route: str, *keys: Any) -> dict[str, Any]:
    """The form that resumes `job`, posted to `route` with `keys`, if the user may."""
    budget = {"max_tokens": job.max_tokens, "max_cost": job.max_cost}
    return {
        "offered": job.can_resume and context["user"].can_maintain,
        "action": reverse(route, args=keys),
        "form": CapForm(initial=budget, auto_id="resume_%s"),
    }


@register.filter
def tone(outcome: str) -> str:
    """The CSS class of an outcome."""
    if Outcome(outcome).is_error:
        return "unknown"
    return "good" if outcome == Outcome.PASS else "bad"


@register.filter
def spaced(text: str) -> SafeString:
    """The text as it is, with a sign drawn beside the white space that a reader would miss."""
    spans, start = [], 0
    for found in UNSEEN.finditer(text):
        is_line_end = text.startswith("\r\n", found.start())  # Alone, a CR would get a label too.
        space = mark_safe("&#13;") if is_line_end else characters(found[0])
        spans.append(characters(text[start : found.start()]))
        spans.append(format_html('<span data-sign="{}">{}</span>', sign(found[0]), space))
        start = found.end()
    spans.append(characters(text[start:]))
    return format_html('<span class="written" dir="auto">{}</span>', mark_safe("".join(spans)))


@register.filter
def paired(first: Iterable[object], second: Iterable[object]) -> list[tuple[object, object]]:
    return list(zip(first, second, strict=True))


@register.filter
def foremost(cases: Sequence[BoardCase]) -> tuple[list[BoardCase], list[BoardCase]]:
    """The cases to show, with each attempt's first mistake among them, and those to fold."""
    shown = set()
    for answers in zip(*(case.answers for case in cases), strict=True):
        shown.update([at for at, answer in enumerate(answers) if answer and answer.wrong][:1])
    others = [at for at in range(len(cases)) if at not in shown]
    folded = others[max(0, CASES_SHOWN - len(shown)) :]
    if len(folded) < 2:
        return list(cases), []
    return [case for at, case in enumerate(cases) if at not in folded], [cases[at] for at in folded]


@register.simple_tag
def own_servers() -> list[str]:
    try:
        return saved_servers()
    except InputError:  # Starting a run says what is wrong with the file.
        return []


@register.simple_tag
def exposure_of(pack_hash: str) -> Exposure | None:
    return Exposure.of(pack_hash)


@register.simple_tag
def outcome_badge(outcome: str) -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone(outcome), Outcome(outcome).label)


@register.simple_tag
def grade_badge(output: Document) -> SafeString:
    tone, verdict = grades.tone(output), grades.verdict(output)
    return format_html('<span class="badge {}">{}</span>', tone, verdict)


@register.filter
def dataset(version: PackVersion) -> Dataset:
    return dataset_of(version.load())


@register.filter
def case_of(output: Document) -> dict[str, Any]:
    """The messages that a dataset's output answers, and its case's right answers."""
    own, number = dataset(output.generation.round.version), output.number
    messages = [{"role": "case", "content": own.asked(number)}]
    if not output.generation.is_sent:
        messages = own.prompts[output.prompt].messages(own.row(number))
    return {"messages": messages, "expected": own.expected(number)}


@register.filter
def run_of(round_: Round) -> Run | None:
    return round_.runs.order_by("created").last()


@register.filter
def latest_runs(pack: StoredPack) -> QuerySet[Run]:
    runs = Run.objects.filter(rounds__pack=pack, rounds__for_monitor=False).order_by("-created")
    simulated = Count("rounds", filter=Q(rounds__simulated=True))
    return runs.annotate(outputs=Sum("rounds__size"), simulated=simulated)[:8]
