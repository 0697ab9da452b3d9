"""Data that the first release wrote. `write_format_1.py` says how; never write it again."""

import json
import lzma
import tarfile
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).parent / "format-1"
SECRET_KEY = "the secret key of a simulated site, long enough to be accepted"


def released_database(path):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.decompress((FORMAT_1 / "assay.sqlite3.xz").read_bytes()))
    return path


def unpack_files(folder):
    with tarfile.open(FORMAT_1 / "files.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "files"


@pytest.fixture
def files(tmp_path):
    """Packs, exports and frozen files."""
    return unpack_files(tmp_path)


@pytest.fixture
def secrets(files):
    """The released site's API token, invite and raters' private links."""
    return json.loads((files / "secrets.json").read_text())
