"""Recognise a file's format. To add one, write a module that meets `Format` and list it here."""

from assay.errors import InputError
from assay.tables import TableError
from rating.import_export.formats import (
    argilla,
    chat,
    compared,
    crowd,
    form,
    inspect,
    label_studio,
    label_studio_table,
    langfuse,
    preferences,
    promptfoo,
    results,
    survey,
    votes,
)
from rating.import_export.formats.protocol import File, FileTable, Format

#: These come first, because their files may not be tables at all.
DOCUMENTS: tuple[Format, ...] = (inspect, promptfoo, label_studio)
TABLES: tuple[Format, ...] = (
    *(label_studio_table, argilla, langfuse, crowd, survey),
    *(preferences, votes, form, chat, results, compared),
)


def read(file: File) -> FileTable:
    """The file as its format reads it, or else as a plain table."""
    found = None if file.choices.plain else _recognise(file)
    if found is None:
        return FileTable(file.table)
    try:
        reading = found.read(file)
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise TableError(
            f"{file.name} looks like {found.NAME}, but {file.at} is not in the form that Assay "
            f"knows ({type(error).__name__}: {error}). If it is an ordinary table, read it as a "
            "plain table (--plain)."
        ) from error
    reading.table.notes.insert(0, f"{file.name} was read as {found.NAME}.")
    return reading


def _recognise(file: File) -> Format | None:
    document = next((one for one in DOCUMENTS if one.recognises(file)), None)
    if document or file.table.has("assay_study"):
        return document
    return next((one for one in TABLES if one.recognises(file)), None)
