"""Run the static checks on a study's items, once for each."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from assay import __version__
from assay.chunks import chunks
from assay.errors import InputError
from assay.hashes import digest
from assay.results import CannotCheck
from assay_site.jobs import Lease
from packs.documentation import checks
from packs.documentation.checks import Context, MetricResult
from packs.documentation.contexts import snippet_context
from packs.documentation.languages import LANGUAGES
from rating.models import Item, Scorecard
from rating.scoring.composite import Signals

Results = dict[str, MetricResult | CannotCheck]

#: In the `extra` of an item whose writer did not finish.
CUT_OFF = "cut off at the token ceiling"
FIELDS = ["in_project", "content_hash", "checks_hash", "empty", "values", "results", "source"]


def run_checks(document: str, context: Context) -> Results:
    """Every installed check. A document past the limit of size is unscored, not an error."""
    try:
        return checks.run_checks(document, context)
    except InputError as error:
        return _refused(error)


def signals_from(document: str, results: Results) -> Signals:
    """Each check's value, or None where it could not run, and whether `document` is empty."""
    values = {n: r.value if isinstance(r, MetricResult) else None for n, r in results.items()}
    checkable = len(document) <= checks.MAX_DOCUMENT_CHARACTERS
    return Signals(values, empty=checkable and checks.is_empty(document))


def results_of(card: Scorecard) -> Results:
    """In the order in which checks run, which a database's JSON need not keep."""
    names = dict.fromkeys(chain(checks.BUILT_IN, sorted(card.results)))
    return {name: _from_json(card.results[name]) for name in names if name in card.results}


def card_for(item: Item, results: Results, **fields: Any) -> Scorecard:
    """An unsaved scorecard of the checks' `results` on the item, with any other `fields`."""
    signals = signals_from(item.text, results)
    return Scorecard(
        item=item,
        content_hash=content_hash(item),
        checks_hash=_checks_hash(),
        empty=signals.empty,
        values=signals.checks,
        results={name: result.as_json() for name, result in results.items()},
        **fields,
    )


def save(cards: Sequence[Scorecard]) -> None:
    """Store the cards, each in place of any that its item has."""
    Scorecard.objects.bulk_create(
        cards, update_conflicts=True, unique_fields=["item"], update_fields=["symbol", *FIELDS]
    )


def ensure(item_ids: Sequence[int], lease: Lease) -> dict[int, Signals]:
    """The static signals of each item. Only what is new or has changed is checked."""
    found: dict[int, Signals] = {}
    for chunk in chunks(item_ids):
        stored = Scorecard.objects.defer("results", "source").in_bulk(chunk)
        items = Item.objects.filter(pk__in=chunk).only("text", "code", "language", "extra")
        new = [_checked(i, stored.get(i.pk)) for i in items if _is_stale(i, stored.get(i.pk))]
        cut_off = {item.pk for item in items if CUT_OFF in item.extra}
        for card in chain(stored.values(), new):
            found[card.pk] = Signals(card.values, empty=card.empty, cut_off=card.pk in cut_off)
        with lease.write(progress_done=len(found), progress_total=len(item_ids)):
            save(new)
    return found


def content_hash(item: Item) -> str:
    """A hash of what the checks read: the item's document, code and language."""
    return digest([item.text, item.code, item.language])


def _checks_hash() -> str:
    return digest([__version__, list(checks.installed_checks())])


def _is_stale(item: Item, card: Scorecard | None) -> bool:
    if card is None or card.content_hash != content_hash(item):
        return True
    can_run_again = card.symbol_id is not None or not card.in_project
    return can_run_again and (card.checks_hash != _checks_hash() or None in card.values.values())


def _checked(item: Item, earlier: Scorecard | None) -> Scorecard:
    if earlier and earlier.symbol and earlier.symbol.details["source"] == item.code:
        results = run_checks(item.text, earlier.symbol.context())
        return card_for(item, results, symbol=earlier.symbol, in_project=True)
    try:
        if not item.code.strip():
            raise InputError("The item has no code to check its document against.")
        language = item.language if item.language.lower() in LANGUAGES else ""
        context = snippet_context(item.code, language=language)
    except InputError as error:
        return card_for(item, _refused(error))
    source = context.symbol.source
    return card_for(item, run_checks(item.text, context), source=source * (source != item.code))


def _refused(error: InputError) -> Results:
    return dict.fromkeys(checks.installed_checks(), CannotCheck(str(error)))


def _from_json(stored: dict[str, Any]) -> MetricResult | CannotCheck:
    if "cannot_check" in stored:
        return CannotCheck(stored["cannot_check"])
    return MetricResult.from_json(stored)
