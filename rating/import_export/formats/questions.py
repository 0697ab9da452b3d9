"""What surveys and forms share: a row for each respondent, and a column for each question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from assay.tables import Column, Table, TableError
from assay.tables.cells import as_key, quoted
from rating.import_export import evidence, headers
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Records, digest, is_comment
from rating.import_export.roles import advice

#: Each question's wording.
Questions = dict[Column, str]
_NUMBERING = re.compile(r"\A\s*Q?\d+[.):]\s+")
_NUMBER = re.compile(r"\d+")
_LETTER = re.compile(r"(?<=[a-z] )[A-H](?![\w'’])")
_ROW = re.compile(r"(.+?)(?: \[(.+)\]| - (.+))", re.S)
_ABOUT_ONESELF = re.compile(r"\b(your (age|gender|role|team)|how old|consent|familiar)", re.I)


def read(file: File, table: Table, raters: list[str], questions: Questions) -> FileTable:
    """With a column that names the item, questions are criteria. Without, they name the items."""
    named = file.column_for("item")
    item = table.find(named.name) if named and named.name.lower() != "id" else None
    asked = {
        column: wording
        for column, wording in questions.items()
        if column is not item and not _ABOUT_ONESELF.search(wording)
    }
    comments = {c: wording for c, wording in asked.items() if is_comment(wording, c.distinct)}
    rated = {
        c: wording for c, wording in asked.items() if c not in comments and evidence.sort_of(c)
    }
    if item is None:
        return _item_per_question(table, raters, rated, comments)
    shown = [table.find(c.name) for r in ("text", "system", "input") if (c := file.column_for(r))]
    roles = {column: "ignore" for column in table.columns if column not in shown}
    roles |= {c: "scores" for c in rated if c not in shown} | {item: "item"}
    roles |= dict.fromkeys(list(comments)[:1], "comment")
    roles[table.add("respondent", raters)] = "rater"
    roles[table.add("rater_kind", ["human"] * len(table))] = "rater_kind"
    return FileTable(table, roles)


def _item_per_question(
    table: Table, raters: list[str], rated: Questions, comments: Questions
) -> FileTable:
    meanings = _meanings(rated)
    if not meanings:
        raise TableError(
            f"{table.name} has no questions that are answered on one scale. {table.listing()} If a "
            f"column says what was rated, give it the role {advice('NAME', 'item')}."
        )
    several = len({criterion for criterion, _ in meanings.values()}) > 1
    remarks = {item: c for c, wording in comments.items() for _, item in _splits(wording, 0)}
    records = Records.in_place_of(table)
    for row, (place, rater) in enumerate(
        zip(table.columns[0].places.tolist(), raters, strict=True)
    ):
        for column, (criterion, item) in meanings.items():
            rating = {"rater": rater, "rater_kind": "human", "value": column[row]}
            rating |= {"criterion": criterion[:200]} if several else {}
            rating |= {"comment": remarks[item][row]} if item in remarks else {}
            # A respondent is often shown only some of the questions.
            records.add(place, {"item": item}, [rating] if column[row] else [])
    example = next(iter(meanings))
    records.notes.append(
        f"Its questions name the items: {quoted(rated[example])} is about the item "
        f"{quoted(meanings[example][1])}. If a column names them, give it the role "
        f"{advice('NAME', 'item')}."
    )
    used = {*meanings, *(remarks[item] for _, item in meanings.values() if item in remarks)}
    if unused := [wording for column, wording in (rated | comments).items() if column not in used]:
        records.notes.append(f"Questions left out: {', '.join(map(quoted, unused[:20]))}.")
    return records.reading()


def _meanings(rated: Questions) -> dict[Column, tuple[str, str]]:
    """Each question's criterion and item. Questions that differ in one part share a criterion."""
    seen: Counter[str] = Counter()
    splits = {}
    for column, wording in rated.items():
        seen[wording] += 1
        splits[column] = list(_splits(wording, seen[wording]))
    items = defaultdict(set)
    for found in splits.values():
        for criterion, item in found:
            items[criterion].add(item)
    shared = {
        column: split
        for column, found in splits.items()
        if (split := next((s for s in found if len(items[s[0]]) > 1), None))
    }
    if shared:
        return shared
    asked = [c for c, wording in rated.items() if not headers.is_fact(wording) or " " in wording]
    groups = [[c for c in asked if evidence.on_one_scale(first, c)] for first in asked[:20]]
    return {column: ("", _key(rated[column])) for column in max(groups, key=len, default=[])}


def _splits(wording: str, occurrence: int) -> Iterator[tuple[str, str]]:
    """The ways to read a question as a criterion and an item, likeliest first."""
    plain = _NUMBERING.sub("", wording)
    for text in (plain, wording):
        for found in (*_NUMBER.finditer(text), *_LETTER.finditer(text)):
            yield f"{text[: found.start()]}…{text[found.end() :]}", found[0]
        if row := _ROW.fullmatch(text):
            yield row[1], _key(row[2] or row[3])
    yield wording, str(occurrence)


def _key(wording: str) -> str:
    name = as_key(wording)
    return name if len(name) <= 200 else f"{name[:180]}… {digest(name)}"
