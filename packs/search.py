"""Find the packs that a repository's checkout holds."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from packs import manifest

DEEPEST_PACK = 4
NOT_SEARCHED = {".git", ".venv", "venv", "node_modules", "fixture", "hidden", "reference"}


def packs_in(root: Path) -> dict[Path, dict[str, Any]]:
    """Each pack's folder under `root`, the shallowest first, with its settings.

    No link is followed. A pack whose pack.toml cannot be read has empty settings.
    """
    packs = {}
    for place, folders, files in os.walk(root):
        is_deepest = len((folder := Path(place)).relative_to(root).parts) >= DEEPEST_PACK
        folders[:] = [] if is_deepest else sorted(set(folders) - NOT_SEARCHED)
        if "pack.toml" in files:
            settings = settings_in(folder)
            # Other tools have a pack.toml too. One of ours that is broken must still be found.
            if "brief.md" in files or {"budget", "kind"} & settings.keys():
                packs[folder] = settings
    return dict(sorted(packs.items(), key=lambda pack: len(pack[0].parts)))


def settings_in(folder: Path) -> dict[str, Any]:
    """What the folder's pack.toml says, or nothing if it is a link or cannot be read."""
    with suppress(manifest.PackError, OSError, UnicodeError):
        if not (path := folder / "pack.toml").is_symlink():
            return manifest.parse(path.read_text("utf-8-sig"), path.name)
    return {}
