"""The `simulated:` provider: scripts that each process serves to itself over loopback."""

import pkgutil
import threading
from functools import cache
from typing import TYPE_CHECKING

from assay.errors import InputError

if TYPE_CHECKING:
    from rounds.providers.scripted import ScriptedEndpoint

PROVIDER = "simulated"

_scripts: dict[str, str] = {}
_starting = threading.Lock()


def register(name: str, script: str) -> None:
    """Make `simulated:NAME` a model. `script` is "module:function", imported on first use."""
    _scripts[name] = script


def base_url(name: str) -> str:
    """The loopback address of the simulated model `name`. Raises `InputError` if it is unknown."""
    if name not in _scripts:
        known = ", ".join(sorted(_scripts)) or "none"
        raise InputError(f"There is no simulated model called {name}. There are: {known}.")
    with _starting:
        endpoint = _endpoint()
    endpoint.models[name] = pkgutil.resolve_name(_scripts[name])
    return endpoint.url


@cache
def _endpoint() -> "ScriptedEndpoint":
    from rounds.providers.scripted import ScriptedEndpoint

    return ScriptedEndpoint()
