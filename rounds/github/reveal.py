"""What is written once the choice is made: the reveal, and the pull request's words."""

from collections.abc import Iterator

from assay import figures
from assay_site.plurals import count
from packs.hidden_checks import CheckResult
from rounds.github import markdown as md
from rounds.github.thread import LARGEST_BODY
from rounds.models import Attempt, IssueRound
from rounds.outcomes import Outcome, Stop

HEADINGS = ["Attempt", "Model", "Result", "Turns", "Prompt tokens", "Completion tokens"]
HEADINGS += ["Reasoning tokens", "Cost", "Time"]
FILES_ROOM = 10_000


def reveal_comment(link: IssueRound) -> str:
    """The Markdown that says who was who, and what was chosen."""
    round_ = link.round
    attempts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
    chosen = next((attempt for attempt in attempts if attempt.label == round_.choice), None)
    author = f" It was written by {md.code(chosen.system)}." if chosen else ""
    return md.paragraphs(
        f"## Reveal: {md.plain(round_.pack.name)}",
        f"**{round_.decision}**{author}",
        md.table(HEADINGS, (_receipt(attempt, attempt == chosen) for attempt in attempts)),
        "\n".join(line for attempt in attempts for line in _remarks(attempt)),
        f"Revealed by {md.plain(round_.revealed_by or 'the command line')}. Receipts are as the "
        "providers reported them. One round is a sample, not a pass rate."
        + (" The models are simulated." if round_.simulated else ""),
        "A pull request with its changes follows. Assay never merges." if chosen else "",
    )


def _receipt(attempt: Attempt, is_chosen: bool) -> str:
    cached = f" ({figures.tokens(attempt.cached_tokens)} cached)" if attempt.cached_tokens else ""
    return md.row(
        [
            f"**{attempt.label}**" + (" (chosen)" if is_chosen else ""),
            md.code(attempt.system),
            Outcome(attempt.outcome).label,
            f"{attempt.turns}, {Stop(attempt.stop).label}",
            figures.tokens(attempt.prompt_tokens) + cached,
            figures.tokens(attempt.completion_tokens),
            figures.tokens(attempt.reasoning_tokens),
            figures.dollars(attempt.cost),
            figures.duration(attempt.seconds),
        ]
    )


def _remarks(attempt: Attempt) -> Iterator[str]:
    if attempt.output_tokens != attempt.completion_tokens:
        held = figures.tokens(attempt.output_tokens)
        yield f"- {attempt.label}: {held} tokens were held against the ceiling."
    if attempt.provider_error:
        yield f"- {attempt.label}: {md.plain(attempt.provider_error)}"
    # The reason for a check error may quote the check.
    if attempt.agent_failure:
        yield f"- {attempt.label}: {attempt.agent_failure}"
    elif attempt.outcome == Outcome.CHECK_ERROR and attempt.stop != Stop.INTERRUPTED:
        yield f"- {attempt.label}: the check did not run. Try `assay validate` on the pack."


def title(link: IssueRound) -> str:
    """A title is not Markdown, but GitHub finds mentions and references in it."""
    version = link.round.version
    words = " ".join(md.UNPRINTABLE.sub(" ", version.summary or version.name).split())
    words = md.inert(words).removesuffix(".")
    return words if len(words) <= 120 else f"{words[:119]}…"


def commit_message(link: IssueRound, attempt: Attempt) -> str:
    """The round's title, then who wrote the chosen attempt and whose checks it passed."""
    model = md.inert(attempt.system)
    return (
        f"{title(link)}\n\nWritten by {model} and chosen blind, as {attempt} of Assay "
        f"{link.round}.\nIt passed the checks of {link.round.version}.\n"
    )


def pull_body(link: IssueRound, attempt: Attempt, *, base_has_moved: bool) -> str:
    """The Markdown of the pull request for the chosen `attempt`."""
    round_, changes = link.round, list(attempt.changes or ())
    result = attempt.result
    assert result, "Only a checked attempt can be chosen."
    files = md.fitting(
        (
            f"- {change.kind.capitalize()} {md.code(link.path_of(change.path))}"
            for change in changes
        ),
        FILES_ROOM,
    )
    if len(files) < len(changes):
        files.append(f"- And {count(len(changes) - len(files), 'more file')}")
    moved = (
        f"The attempt was made and checked on {link.base_commit[:10]}, so this branch starts "
        f"there. {md.code(link.base_branch)} has moved since: the two were not checked together."
    )
    opening = md.paragraphs(
        f"Closes #{link.issue}.",
        f"This is attempt {attempt.label}, written by {md.code(attempt.system)} and chosen blind "
        f"by {md.plain(round_.revealed_by or 'the command line')}. It passed "
        f"{result.passed_count:,} of {count(result.total, 'check')} of "
        f"{md.code(round_.pack.name)}, which does not prove it correct: read the diff.",
        *(f"**Flagged.** {md.plain(flag)}" for flag in result.flags[:5]),
        f"> [!NOTE]\n> {moved}" if base_has_moved else "",
    )
    closing = md.paragraphs(
        "### Files",
        "\n".join(files),
        f"**Receipt.** {attempt.receipt.text()} Time: {figures.duration(attempt.seconds)}.",
        f"**Policy.** {round_.policy} Assay never merges.",
    )
    room = LARGEST_BODY - md.size(opening + closing)
    return md.paragraphs(opening, _outcome(result, room), closing)


def _outcome(result: CheckResult, room: int) -> str:
    if not (produced := result.outcome):
        return ""
    width = max([len(produced.columns), *(len(row.cells) for row in produced.rows)])
    headings = ["Case", *(md.plain(name, 200) for name in produced.columns)]
    headings += [""] * (width + 1 - len(headings))
    opening = md.paragraphs(
        f"### {md.plain(produced.title, 400) or 'What it produces'}",
        produced.subtitle and f"<i>{md.plain(produced.subtitle, 600)}</i>",
    )
    rows = md.fitting(
        (
            md.row([md.plain(row.label) + (" ❌" if row.wrong else ""), *map(md.plain, row.cells)])
            for row in produced.rows
        ),
        room - md.size(opening + md.table(headings, [])) - 200,
    )
    left = len(produced.rows) - len(rows)
    cut = f"**Cut to fit:** {count(left, 'more case')}." if left else ""
    return md.paragraphs(opening, md.table(headings, rows), cut)
