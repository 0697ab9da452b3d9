"""Which code is running, so that an answer stored by other code is computed again."""

import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import assay

#: What a stored answer can depend on.
FOLDERS = ("assay", "rating", "calibration")
LIBRARIES = ("numpy", "scipy")


@cache
def edition() -> str:
    """A hash of the source, since an upgrade from a checkout need not change the version."""
    digest = hashlib.sha256(repr([assay.__version__, *map(version, LIBRARIES)]).encode())
    for spec in map(find_spec, FOLDERS):
        assert spec and spec.origin
        for path in sorted(Path(spec.origin).parent.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
