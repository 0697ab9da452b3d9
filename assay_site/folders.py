"""Hand a user some text files: in a folder, or as one download."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from django.http import FileResponse

from assay.errors import InputError


def write_files(folder: Path, files: Mapping[str, str]) -> list[Path]:
    """Each file is replaced whole or not at all."""
    for name, text in files.items():
        path = folder / name
        partial = path.with_name(f"{path.name}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_text(text, encoding="utf-8", newline="\n")
            partial.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return [folder / name for name in files]


def download(folder: str, files: Mapping[str, str]) -> FileResponse:
    """A zip file that unpacks to `folder`, with the texts in `files` at their paths."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"{folder}/{name}", text)
    content.seek(0)
    return FileResponse(content, as_attachment=True, filename=f"{folder}.zip")
