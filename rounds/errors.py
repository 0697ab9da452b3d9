"""What a round says of the attempts that no rate counts: each cause, and one next step."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from assay_site.plurals import count
from rounds.board.masks import Mask
from rounds.models import Attempt
from rounds.outcomes import Outcome, Stop

MOST_NOTES = 12
DOCTOR = "with `assay doctor --live`."
WITHHELD = "The cause could tell whose attempt it was, so it is shown after the reveal."
#: A provider's own wording gives it away. The first that fits stands in for it on a blind board.
CAUSES = {
    "content filter": "A provider's content filter stopped an attempt. Reword the brief.",
    "credit or quota|HTTP 402": "A provider's credit or quota is used up. Add credit there.",
    "HTTP 429": "A provider's rate limit was reached. Run it again later.",
    "_API_KEY|HTTP 40[13]": (
        f"A provider has no key that it accepts. Replace it under Team, or check the keys {DOCTOR}"
    ),
    "model's name|HTTP 404": f"A provider does not know a model. Check the names {DOCTOR}",
    "larger context": "A model's context is too small for the task. Give it a larger one.",
    "tool-call-parser": "A server does not parse tool calls. Turn on its tool parser.",
    r"HTTP [34](?!0[89])\d\d": f"A provider refused the request. Check the settings {DOCTOR}",
    "": "A provider was down or stopped answering. Run it again when it is back.",
}


def provider_errors(attempts: Iterable[Attempt]) -> list[str]:
    """Each model's errors in its provider's words, one of each kind. They name the model."""
    alike = defaultdict(list)
    for attempt in attempts:
        if attempt.provider_error and not attempt.is_judged:
            alike[attempt.system, _cause(attempt.provider_error)].append(attempt.provider_error)
    return [
        f"{model}, {count(len(errors), 'attempt')}: {errors[-1]}"
        for (model, _), errors in sorted(alike.items())[:MOST_NOTES]
    ]


def blind_errors(attempts: Sequence[Attempt]) -> list[str]:
    """Errors tied to no attempt. They name a model only when there is nothing to choose among."""
    if nothing_to_choose(attempts):
        return provider_errors(attempts)
    cut_off = (each for each in attempts if each.provider_error and not each.is_judged)
    return sorted({_cause(attempt.provider_error) for attempt in cut_off})


def faults(attempts: Sequence[Attempt], *, is_revealed: bool) -> list[str]:
    """Why checks did not run. While there is a blind choice to make, none tells who was who."""
    faulty, mask = [a for a in attempts if a.check_error], Mask(a.system for a in attempts)
    told = withheld(attempts)
    if is_revealed or nothing_to_choose(attempts):
        notes = {f"{a.system}: " * (a in told) + a.check_error for a in faulty}
    else:
        notes = {WITHHELD if a in told else mask(a.check_error) for a in faulty}
    return sorted(notes)[:MOST_NOTES]


def withheld(attempts: Sequence[Attempt]) -> set[Attempt]:
    """Those whose fault may be one agent's own, so that to show or to mend it would tell whose."""
    if all(attempt.harness == "loop" for attempt in attempts):
        return set()
    return {a for a in attempts if a.check_error and a.stop in (Stop.FAULT, Stop.INTERRUPTED)}


def nothing_to_choose(attempts: Iterable[Attempt]) -> bool:
    """Whether every attempt ended in an error."""
    return all(Outcome(attempt.outcome).is_error for attempt in attempts)


def _cause(error: str) -> str:
    return next(cause for pattern, cause in CAUSES.items() if re.search(pattern, error))
