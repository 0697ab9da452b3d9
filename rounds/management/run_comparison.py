"""A run's comparison, as `assay eval` and `assay compare RUN` both give it."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from assay_site import comparison_flags
from assay_site.commands import Output
from rounds import runs
from rounds.models import Document, Run


def compared(run: Run, options: Namespace, closing: Sequence[str] = ()) -> Output:
    """The run as the comparison's flags ask for it, with `closing` lines after its notes."""
    source, _ = runs.run_results(run, with_text=options.grid)
    facts, notes = {"run": str(run.pk)}, [*source.notes, *_first_fault(run), *closing]
    if all(value is None for value in source.value):
        lines = ["No output has a grade, so there is nothing to compare.", *notes]
        nothing = {"systems": [], "differences": [], "notes": notes}
        return Output({**facts, **nothing}, "\n".join(lines), passed=not options.gate)
    if options.baseline:
        options.baseline = runs.baseline_among(options.baseline, list(map(str, source.system)))
    output = comparison_flags.answer(replace(source, notes=notes), options)
    return replace(output, data=facts | output.data)


def _first_fault(run: Run) -> list[str]:
    faulty = Document.objects.filter(generation__round__runs=run, grade__has_key="fault")
    first = faulty.order_by("generation", *Document.ORDER).first()
    if first is None:
        return []
    return [f"The first with no verdict is {first.name}: {first.grade['fault'][:300]}"]
