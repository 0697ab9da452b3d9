"""What the preview page shows, as JSON of a size that does not grow with the files."""

import math
from itertools import islice
from typing import Any

from django.utils.text import Truncator

from assay.tables import Table
from rating.import_export import people
from rating.import_export.batch import MAX_CRITERIA, ImportBatch, Items
from rating.import_export.layout import Layout
from rating.import_export.plan import Plan
from rating.import_export.roles import RATER_ROLES, RESULTS, ROLES
from rating.models import Rater

_COLUMNS = 200
_RATERS = 60
_EXAMPLES = 4


def of_file(slot: str, layout: Layout) -> dict[str, Any]:
    """The file in the form's `slot`: its columns' roles and examples, and what it lacks."""
    columns = [
        {
            "index": index,
            "name": _short(column.name),
            "role": role,
            "examples": _examples(column.distinct),
        }
        for index, (column, role) in enumerate(layout.roles.items())
        if index < _COLUMNS and role in ROLES and not layout.is_export
    ]
    return {
        "slot": slot,
        "name": layout.table.name,
        "rows": len(layout.table),
        "columns": columns,
        "is_export": layout.is_export,
        "is_derived": layout.as_written is not None,
        "unlisted": 0 if layout.is_export else len(layout.roles) - len(columns),
        "notes": layout.table.notes,
        "has_text": bool(layout.one("text")),
        "lacks_criterion": layout.has_ratings and not layout.all("criterion", "scores"),
        "lacks_rater": layout.for_ratings
        and not layout.all("rater", *RATER_ROLES)
        and layout.sole_rater != RESULTS
        and (layout.has_ratings or bool(layout.doubtful)),
        "lacks_kinds": bool(layout.one("rater")) and not layout.one("rater_kind"),
    }


def as_written(table: Table) -> dict[str, Any]:
    """What replaces parts of `of_file` to show a file's own columns, which have no roles."""
    own = [
        {"name": _short(c.name), "examples": _examples(c.distinct)}
        for c in table.columns[:_COLUMNS]
    ]
    unlisted = len(table.columns) - len(own)
    return {
        "rows": len(table),
        "columns": [],
        "own_columns": own,
        "unlisted": unlisted,
        "is_derived": False,
    }


def of_batch(batch: ImportBatch) -> dict[str, Any]:
    """The criteria by name alone, so that a scale can be set when inferring one has failed."""
    if batch.ratings is None:
        return {}
    names = dict.fromkeys(question.name for question in batch.ratings.question.distinct)
    raters = {
        w.name: (w.kind or people.kind_by_name(w.name)) == "judge"
        for w in batch.ratings.who.distinct
        if w.name and (w.kind or people.kind_by_name(w.name)) != "check"
    }
    return {
        "criteria": [{"name": name} for name in islice(names, MAX_CRITERIA)],
        "raters": list(raters.items()) if len(raters) <= _RATERS else [],
    }


def of_plan(plan: Plan) -> dict[str, Any]:
    """What would be stored: counts, scales, raters, and about six of the ratings as examples."""
    summary = plan.summary.as_json()
    shown = {key: summary[key] for key in ("created", "criteria", "notes")}
    shown["contents"] = plan.summary.contents
    sides = [plan.batch.items.fields.get(side, ()) for side in ("system", "system_b")]
    shown["systems"] = len({name for side in sides for name in side if name})
    shown |= {kind: len(summary[kind]) for kind in ("people", "judges")}
    if (ratings := plan.batch.ratings) is None:
        return shown
    raters = {
        rater.name: rater.kind == Rater.Kind.JUDGE
        for rater in plan.rater.distinct
        if rater.kind != Rater.Kind.CHECK
    }
    shown["raters"] = list(raters.items()) if len(raters) <= _RATERS else []
    step = len(plan.rows) // 6 + 1
    shown["examples"] = [
        {
            "item": _short(ratings.item[row]),
            "rater": str(plan.rater[row]),
            "kind": plan.rater[row].kind,
            "criterion": plan.criterion[row].name,
            "written": _short(ratings.answer[row].text),
            "value": _label(plan, row),
            **_about_item(plan.batch.items, ratings.item[row]),
        }
        for row in plan.rows[::step].tolist()
    ]
    return shown


def _about_item(items: Items, key: str) -> dict[str, str]:
    given = items.given(items.keys.index(key))
    return {name: _short(given.get(name, "")) for name in ("system", "system_b", "group")}


def _label(plan: Plan, row: int) -> str:
    value = float(plan.values[row])
    return plan.criterion[row].label(None if math.isnan(value) else value)


def _examples(cells: list[str]) -> list[str]:
    first = [_short(cell) for cell in islice(filter(None, cells), _EXAMPLES)]
    return first[:1] if sum(map(len, first)) > 100 else first


def _short(text: str) -> str:
    return Truncator(" ".join(text[:400].split())).chars(60)
