"""Stage a plan's ratings, then move them into the study."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from django.db import connection
from django.utils import timezone

from assay.tables.coded import Indices
from rating.import_export import description
from rating.import_export.batch import RatingColumns
from rating.import_export.plan import Plan
from rating.import_export.temp_tables import CHUNK, Staging, field_of, insert_sql
from rating.models import EarlierRating, Rating

RATINGS = Rating._meta.db_table

# SQLite keeps the order of a CROSS JOIN, so the staged ratings are read once, in index order.
_STAGED = """staged_ratings s
    CROSS JOIN staged_criteria c CROSS JOIN staged_raters w CROSS JOIN staged_ids i"""
_LINKED = "c.n = s.criterion AND w.n = s.rater AND i.n = s.item"
_STORED = f"""{_STAGED} CROSS JOIN {RATINGS} r WHERE {_LINKED} AND r.criterion_id = c.id
    AND r.rater_id = w.id AND r.item_id = i.id AND r."order" = s.shown AND r.run = s.run
    AND r.repeat = s.repeat"""


def stage_ratings(
    area: Staging, plan: Plan, ratings: RatingColumns, advance: Callable[[int], None]
) -> None:
    """Fill `staged_ratings` and `staged_history`, telling `advance` the size of each chunk."""
    moment = field_of(Rating, "created").db_type(connection)
    opinion = f"value float8, raw text, comment text, seconds float8, created {moment}"
    area.create(
        "staged_ratings",
        "(n integer, criterion integer, rater integer, item integer, shown text, run text, "
        f"repeat integer, {opinion})",
    )
    area.create("staged_history", f"(n integer, step integer, {opinion}, replaced {moment})")
    keys = (ratings.item.codes, plan.rater.codes, plan.criterion.codes)
    rows = plan.rows[np.lexsort([codes[plan.rows] for codes in keys])]
    position = {key: index for index, key in enumerate(plan.batch.items.keys)}
    item_numbers = np.array([position[key] for key in ratings.item.distinct])
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        area.fill("staged_ratings", 12, _rating_rows(plan, ratings, chunk, item_numbers))
        advance(len(chunk))
    area.fill("staged_history", 8, _history_rows(ratings, rows))


def _rating_rows(
    plan: Plan, ratings: RatingColumns, rows: Indices, item_numbers: Indices
) -> Iterator[tuple[Any, ...]]:
    values = [None if value != value else value for value in plan.values[rows].tolist()]
    given = zip(values, ratings.raw.at(rows), ratings.answer.at(rows), strict=True)
    adapt = connection.ops.adapt_datetimefield_value
    return zip(
        rows.tolist(),
        plan.criterion.codes[rows].tolist(),
        plan.rater.codes[rows].tolist(),
        item_numbers[ratings.item.codes[rows]].tolist(),
        ratings.order.at(rows),
        ratings.run.at(rows),
        ratings.repeat.at(rows),
        values,
        [raw or (answer.text if value is None else "") for value, raw, answer in given],
        ratings.comment.at(rows),
        ratings.seconds.at(rows),
        [created and adapt(created) for created in ratings.created.at(rows)],
        strict=True,
    )


def _history_rows(ratings: RatingColumns, rows: Indices) -> Iterator[tuple[Any, ...]]:
    fields = [field_of(EarlierRating, name) for name in description.CARRIED[EarlierRating]]
    for row in rows[ratings.history.where(bool)[rows]].tolist():
        for step, entry in enumerate(ratings.history[row]):
            values = (
                f.get_db_prep_save(entry.get(f.name, f.get_default()), connection) for f in fields
            )
            yield (row, step, *values)


def store_ratings(area: Staging, plan: Plan, ratings: RatingColumns) -> None:
    """Add and change the staged ratings, and count them in the summary. Store items first."""
    for table, rows in (("staged_criteria", plan.criterion), ("staged_raters", plan.rater)):
        area.create(table, "(n integer PRIMARY KEY, id bigint)")
        area.fill(table, 2, [(index, row.pk) for index, row in enumerate(rows.distinct)])
    area.measure("staged_ratings", "staged_ids", "staged_criteria", "staged_raters")
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    has_history = any(ratings.history.distinct)
    if not plan.summary.created:
        plan.summary.changed_ratings = _replace_changed(area, plan, now)
        if has_history:
            area.run(f"DELETE FROM staged_history WHERE n IN (SELECT s.n FROM {_STORED})")
    columns = {"criterion_id": "c.id", "rater_id": "w.id", "item_id": "i.id", "order": "s.shown"}
    columns |= {
        name: f"s.{name}" for name in ("run", "repeat", "value", "raw", "comment", "seconds")
    }
    columns |= {"created": "COALESCE(s.created, %s)"}
    sql, defaults = insert_sql(Rating, columns, f"{_STAGED} WHERE {_LINKED} ON CONFLICT DO NOTHING")
    plan.summary.new_ratings = area.run(sql, [*defaults, now])
    if has_history:
        area.run("CREATE INDEX staged_history_rows ON staged_history (n)")
        columns = {name: f"h.{name}" for name in description.CARRIED[EarlierRating]}
        source = f"""(SELECT s.n, r.id FROM {_STORED}
            AND s.n IN (SELECT n FROM staged_history)) found
            JOIN staged_history h ON h.n = found.n ORDER BY h.n, h.step"""
        area.run(*insert_sql(EarlierRating, columns | {"rating_id": "found.id"}, source))


def _replace_changed(area: Staging, plan: Plan, now: Any) -> int:
    """A blank never replaces a score, nor an older rating a newer one."""
    area.create(
        "staged_changes",
        f"""AS SELECT r.id, s.value, s.raw, s.seconds, COALESCE(s.created, %s) AS created,
            s.comment, (s.value IS NULL AND r.value IS NOT NULL)
                OR COALESCE(s.created < r.created, FALSE) AS yields
        FROM {_STORED} AND (s.value <> r.value OR (s.value IS NULL) <> (r.value IS NULL)
            OR (s.comment <> '' AND s.comment <> r.comment))""",
        [now],
    )
    if kept := area.run("DELETE FROM staged_changes WHERE yields"):
        plan.summary.notes.append(
            f"Stored ratings left as they were, because the file's is blank or older: {kept:,}."
        )
    area.run("CREATE INDEX staged_change_ids ON staged_changes (id)")
    area.measure("staged_changes")
    opinion = ("value", "raw", "comment", "seconds", "created")
    columns = {name: f"r.{name}" for name in opinion} | {"rating_id": "r.id"}
    area.run(
        *insert_sql(
            EarlierRating, columns, f"staged_changes s CROSS JOIN {RATINGS} r WHERE r.id = s.id"
        )
    )
    listed = ", ".join(opinion)
    return area.run(
        f"""UPDATE {RATINGS} SET ({listed}) = (
            SELECT {listed} FROM staged_changes s WHERE s.id = {RATINGS}.id)
        WHERE id IN (SELECT id FROM staged_changes)"""
    )
