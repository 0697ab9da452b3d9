"""What one attempt said and did. Until its round is revealed, these pages do not exist."""

import json
from dataclasses import dataclass
from itertools import zip_longest
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from rounds import reruns
from rounds.blind_view import heading
from rounds.harnesses.loop import INSTRUCTIONS
from rounds.models import Attempt, Call
from rounds.providers import ToolCall

LONGEST_INLINE = 100
AGENTS_OWN = "The agent added instructions of its own, which are not stored."


@dataclass(frozen=True)
class ToolUse:
    """A tool call. `blocks` holds its long arguments as (name, text, language)."""

    tool: str
    inline: list[tuple[str, str]]
    blocks: list[tuple[str, str, str]]
    result: str | None


@requires(Role.VIEWER)
@require_safe
def show(request: HttpRequest, round_id: UUID, label: str) -> HttpResponse:
    attempt = _revealed(round_id, label)
    page, version = paged(request, Call.objects.of(attempt)), attempt.round.version
    context = {
        "round": heading(attempt.round),
        "attempt": attempt,
        "again": None if attempt.is_judged else reruns.offer(attempt.round),
        "instructions": INSTRUCTIONS if attempt.harness == "loop" else AGENTS_OWN,
        "brief": version.load().brief if version.has_files else "",
        "page": page,
        "calls": [(call, _steps(call)) for call in page],
    }
    return render(request, "rounds/transcript.html", context)


@requires(Role.VIEWER)
@require_safe
def patch(request: HttpRequest, round_id: UUID, label: str) -> HttpResponse:
    attempt = _revealed(round_id, label)
    if not (changes := attempt.changes):
        raise Http404("This attempt changed nothing.")
    name = f"{attempt.round.pack.name}-{attempt.round.short_id}-{label}.patch"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(changes.patch(), content_type="text/x-diff; charset=utf-8", headers=headers)


def _revealed(round_id: UUID, label: str) -> Attempt:
    attempts = Attempt.objects.counted().select_related("round__pack", "round__version")
    return get_object_or_404(attempts, round=round_id, label=label)


def _steps(call: Call) -> list[ToolUse]:
    return [
        _step(tool, result) for tool, result in zip_longest(call.reply.tool_calls, call.results)
    ]


def _step(tool: ToolCall, result: str | None) -> ToolUse:
    given = (
        {"unreadable arguments": tool.raw_arguments} if tool.arguments is None else tool.arguments
    )
    inline, blocks = [], []
    for name, value in given.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) <= LONGEST_INLINE and "\n" not in text:
            inline.append((name, text))
        else:
            blocks.append((name, text, str(given.get("path") or given.get("file_path", ""))))
    return ToolUse(tool.name, inline, blocks, result)
