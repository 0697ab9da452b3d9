"""Every faulty row of a refused import, found by reading it again without the rows known so far."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from assay.errors import MORE_FAULTS, MOST_FAULTS, InputError
from assay.tables.column import CellError
from rating.import_export.choices import Choices
from rating.import_export.plan import make_plan
from rating.import_export.scales import Scale
from rating.import_export.sources import Source, read_sources

#: No more than this is read again in all, so that a large file is still refused quickly.
MOST_BYTES = 30 * 2**20
_AGAIN = " Later rows have the same fault."


@contextmanager
def every_fault(
    study: str, sources: Sequence[Source], choices: Choices, scales: Mapping[str, Scale]
) -> Iterator[None]:
    """Around an import of `sources` into `study`: a faulty cell is refused with all the others."""
    try:
        yield
    except CellError as error:
        raise _with_the_rest(
            error, sources, lambda rest: make_plan(study, read_sources(rest, choices), scales)
        ) from None


def _with_the_rest(
    error: InputError, sources: Sequence[Source], attempt: Callable[[Sequence[Source]], object]
) -> InputError:
    faults: dict[object, str] = {}
    for _ in range(min(MOST_FAULTS, MOST_BYTES // sum(len(each.data) + 1 for each in sources))):
        if not isinstance(error, CellError):
            # Any other fault of a shortened file may come from shortening it.
            if not any(each.skipped and each.name in str(error) for each in sources):
                faults |= {fault: fault for fault in error.faults}
            break
        column, kind = error.column, (error.column.origin, error.column.name, error.cause)
        rows = {int(column.places[error.index])}
        if kind in faults:
            rows = set(column.places[column.codes == column.codes[error.index]].tolist())
            faults[kind] = f"{faults[kind].removesuffix(_AGAIN)}{_AGAIN}"
        else:
            faults[kind] = str(error)
        shorter = [
            replace(each, skipped=each.skipped | rows) if each.name == column.origin.name else each
            for each in sources
        ]
        if shorter == list(sources) or len(rows) == len(set(column.places.tolist())):
            break
        try:
            attempt(sources := shorter)
            break
        except InputError as later:
            error = later
    else:
        return InputError(*faults.values(), MORE_FAULTS) if faults else error
    return InputError(*faults.values())
