"""Assay's library: statistics and audits that need no database and no Django set-up.

Submodules load on demand (`from assay import stats`), so that the command starts quickly.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assay.client import Client

__all__ = ["Client"]
__version__ = "1.1.0"


def __getattr__(name: str) -> Any:
    if name != "Client":
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    from assay.client import Client

    return Client
