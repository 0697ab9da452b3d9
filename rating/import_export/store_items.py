"""Stage a plan's items, then move them into the study."""

from collections.abc import Callable
from typing import Any

from django.db import connection, transaction
from django.db.models import Field

from assay.chunks import chunks
from rating.import_export.plan import Plan
from rating.import_export.temp_tables import CHUNK, Staging, field_of, insert_sql
from rating.models import Item

ITEMS = Item._meta.db_table


def _item_fields(plan: Plan) -> list[Field]:
    items = plan.batch.items
    names = dict.fromkeys([*items.fields, *(["extra"] if items.extras else [])])
    return [field_of(Item, name) for name in names]


def stage_items(area: Staging, plan: Plan, advance: Callable[[int], None]) -> None:
    """Fill `staged_items`, telling `advance` the number of rows in each chunk."""
    items, fields = plan.batch.items, _item_fields(plan)
    columns = "".join(f', "{field.column}" {field.db_type(connection)}' for field in fields)
    area.create("staged_items", f'(n integer PRIMARY KEY, "key" text, action text{columns})')
    defaults = {field.name: field.get_default() for field in fields}
    database = transaction.get_connection()

    def row(index: int) -> tuple[Any, ...]:
        if index in plan.items.new:
            action, values = "add", defaults | items.given(index)
        elif index in plan.items.changed:
            action, values = "change", plan.items.changed[index]
        else:
            return (index, items.keys[index], "keep", *[None] * len(fields))
        prepared = (field.get_db_prep_save(values[field.name], database) for field in fields)
        return (index, items.keys[index], action, *prepared)

    for indices in chunks(range(len(items.keys)), CHUNK):
        area.fill("staged_items", 3 + len(fields), map(row, indices))
        advance(len(indices))


def store_items(area: Staging, plan: Plan) -> None:
    """Add and change the staged items, and fill `staged_ids`. Call it in a transaction."""
    names = [field.column for field in _item_fields(plan)]
    columns = {"study_id": str(plan.study.pk)} | {name: f's."{name}"' for name in ["key", *names]}
    source = "staged_items s WHERE s.action = 'add' ORDER BY s.n ON CONFLICT DO NOTHING"
    plan.summary.new_items = area.run(*insert_sql(Item, columns, source))
    area.measure("staged_items", *([ITEMS] if plan.summary.new_items > CHUNK else []))
    area.create("staged_ids", "(n integer PRIMARY KEY, id bigint)")
    area.run(
        f"""INSERT INTO staged_ids SELECT s.n, i.id FROM staged_items s CROSS JOIN {ITEMS} i
        WHERE i.study_id = %s AND i."key" = s."key" """,
        [plan.study.pk],
    )
    if plan.items.changed:
        listed = ", ".join(f'"{name}"' for name in names)
        area.run("CREATE INDEX staged_keys ON staged_items (\"key\") WHERE action = 'change'")
        area.run(
            f"""UPDATE {ITEMS} SET ({listed}) = (
                SELECT {listed} FROM staged_items s
                WHERE s."key" = {ITEMS}."key" AND action = 'change')
            WHERE id IN (
                SELECT id FROM staged_items JOIN staged_ids USING (n) WHERE action = 'change')"""
        )
