"""Hand a user some text files: in a folder, or as one download."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from django.http import FileResponse

from assay.errors import InputError


def write_file(path: Path, pieces: Iterable[str]) -> Path:
    """Replace the file whole or not at all. Returns `path`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
        return partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if partial.is_file():
            partial.unlink()


def write_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Write the texts in `files` at their paths within `folder`, and return where they are."""
    for name in files:
        with suppress(OSError):  # Writing the file then says what is wrong.
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return [write_file(folder / name, [text]) for name, text in files.items()]


def download(folder: str, files: Mapping[str, str]) -> FileResponse:
    """A zip file that unpacks to `folder`, with the texts in `files` at their paths."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{folder}/{name}", text)
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename=f"{folder}.zip")
