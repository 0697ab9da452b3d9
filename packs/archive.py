"""Trees as zip files: how packs are uploaded, downloaded and stored."""

import io
import json
import re
import zipfile
import zlib
from typing import Any

from assay.errors import Faults
from packs.tree import (
    UNIX_MODES,
    File,
    Tree,
    TreeError,
    check_path,
    check_size,
    check_tree,
    is_litter,
    mode_of,
    subtree,
)

FORMAT = 1
MAX_ZIP_BYTES = 64 * 2**20


def to_zip(tree: Tree, **header: Any) -> bytes:
    """The same tree always gives the same bytes. `header` travels in the zip's comment."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = json.dumps({"format": FORMAT, **header}).encode()
        for path, file in sorted(tree.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = UNIX_MODES[file.mode] << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def from_zip(data: bytes | memoryview) -> tuple[dict[str, File], dict[str, Any]]:
    """The tree and header of a zip that `to_zip` wrote."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        header = json.loads(archive.comment)
        if header["format"] > FORMAT:
            raise TreeError("These files were stored by a newer Assay. Upgrade to read them.")
        return {entry.filename: _read(archive, entry) for entry in archive.infolist()}, header


def from_upload(data: bytes) -> dict[str, File]:
    """The files of anyone's zip, without the one folder that may wrap them.

    Names and sizes are judged from the zip's index, before anything is unpacked.
    """
    if len(data) > MAX_ZIP_BYTES:
        raise TreeError(f"The zip is larger than {MAX_ZIP_BYTES >> 20} MB, which is the limit.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(len(archive.infolist()), sum(e.file_size for e in archive.infolist()))
            tree = {path: _read(archive, entry) for path, entry in _index(archive).items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, NotImplementedError) as error:
        raise TreeError(
            f"This is not a readable zip file ({error}). Zip the folder again."
        ) from None
    check_tree(tree)
    while "pack.toml" not in tree and len(tops := {path.split("/")[0] for path in tree}) == 1:
        if not (inner := subtree(tree, tops.pop())):
            break
        tree = inner
    return tree


def _index(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    index: dict[str, zipfile.ZipInfo] = {}
    with Faults(TreeError) as faults:
        for entry in archive.infolist():
            path = faults.read("", _path_of, entry)
            if path and index.setdefault(path, entry) is not entry:
                twice = f"{path} is in the zip twice. Zip the folder again."
                faults.errors.append(TreeError(twice))
    return index


def _path_of(entry: zipfile.ZipInfo) -> str:
    """Where the entry goes. Empty for a folder or litter."""
    path = entry.filename.replace("\\", "/").removeprefix("./")
    if re.match(r"[A-Za-z]:/", path):
        raise TreeError(f"{path!r} leads outside its folder. Use a plain relative path.")
    if path:
        check_path(path.removesuffix("/"))
    if not path or path.endswith("/") or is_litter(path):
        return ""
    if entry.flag_bits & 1:
        raise TreeError(f"{path} is encrypted. Zip the folder without a password.")
    # The other methods unpack without regard to the size that the index states.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise TreeError(f"{path} uses an unusual compression. Use the standard one, Deflate.")
    return path


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> File:
    with archive.open(entry) as stream:
        return File(stream.read(entry.file_size + 1), mode_of(entry.external_attr >> 16))
