"""Write a batch to a study: all of it in one transaction, or none.

The slow part, turning values into rows, fills temporary tables first. The transaction is then a
few statements that the database runs by itself, so that raters on SQLite wait as little as can be.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from django.db import IntegrityError, transaction

from assay.errors import InputError
from assay_site.disk import full_disk_named
from assay_site.models import LogEntry
from rating import queue
from rating.import_export import description, gold_answers
from rating.import_export.batch import ImportBatch
from rating.import_export.plan import Plan, make_plan
from rating.import_export.plan_rubrics import stored_state
from rating.import_export.scales import Scale
from rating.import_export.store_items import stage_items, store_items
from rating.import_export.store_ratings import stage_ratings, store_ratings
from rating.import_export.summary import Summary
from rating.import_export.temp_tables import staging
from rating.models import Study

_TRIES = 3


@dataclass(frozen=True)
class Importer:
    """Who is importing, and what they want to hear of it."""

    actor: object = None
    progress: Callable[[int, int], None] = lambda done, total: None
    #: Called last inside the transaction. If it raises, nothing is stored.
    finish: Callable[[Study, Summary], None] = lambda study, summary: None


class _Overtaken(Exception):
    """The study or its rubric changed between planning and storing."""


@full_disk_named("Nothing was imported.")
def store(
    name: str,
    batch: ImportBatch,
    scales: Mapping[str, Scale] | None = None,
    importer: Importer | None = None,
) -> Summary:
    """Add a batch to the study of this name, making it if need be. Safe to repeat."""
    for _ in range(_TRIES):
        try:
            return _store(make_plan(name, batch, scales), importer or Importer())
        except _Overtaken:
            continue
    raise InputError("The study's rubric kept changing during the import. Import the file again.")


def _store(plan: Plan, importer: Importer) -> Summary:
    ratings, summary = plan.batch.ratings, plan.summary
    total, done = len(plan.batch.items.keys) + len(plan.rows), 0

    def advance(rows: int) -> None:
        nonlocal done
        importer.progress(done := done + rows, total)

    with staging() as area:
        stage_items(area, plan, advance)
        if ratings:
            stage_ratings(area, plan, ratings, advance)
        with transaction.atomic():
            reshaped = _store_study(plan)
            moved = gold_answers.stored_answers(
                plan.study, plan.rubrics.before, plan.rubrics.current
            )
            store_items(area, plan)
            for key, answers in moved.items():
                plan.study.items.filter(key=key).update(gold=answers)
            if ratings:
                store_ratings(area, plan, ratings)
            if summary.created and plan.batch.description:
                description.load_parts(plan.study, plan.batch.description)
            counts = summary.new_items, summary.changed_items, summary.new_ratings
            if reshaped or summary.changed_ratings or any(counts):
                plan.study.touch()
                queue.refresh(plan.study)
                LogEntry.record(importer.actor, "imported into", plan.study, summary.outcome)
            importer.finish(plan.study, summary)
    return summary


def _store_study(plan: Plan) -> bool:
    study = plan.study
    if plan.summary.created:
        try:
            study.save()
        except IntegrityError as error:
            raise _Overtaken from error
    else:
        # The queue takes the same lock first, and so does another import into this study.
        locked = Study.objects.select_for_update(no_key=True).filter(pk=study.pk)
        if not locked.first() or stored_state(study) != plan.rubrics.as_found:
            raise _Overtaken
    described = plan.batch.description["study"] if plan.batch.description else {}
    tainted = bool(described.get("simulated")) and not study.simulated
    if tainted:
        Study.objects.filter(pk=study.pk).update(simulated=True)
    written = plan.rubrics.save(study), plan.raters.save(study, plan.rubrics.by_version)
    if plan.summary.created and plan.raters.stratifier:
        study.stratify_judge = plan.raters.stratifier
        study.save(update_fields=["stratify_judge"])
    return plan.summary.created or tainted or any(written)
