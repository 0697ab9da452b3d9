"""A suite: the packs in a folder, less those whose briefs are flagged."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from assay.hashes import digest
from packs import briefs
from packs.manifest import PackError
from packs.models import PackVersion
from packs.search import packs_in
from packs.store import resolve

LONGEST_NAME = 100


@dataclass(frozen=True)
class Suite:
    #: Empty for a pack that is run alone.
    name: str
    versions: list[PackVersion]
    #: The flags of each pack that stays out of the ranking, by its name.
    flagged: dict[str, list[str]]

    @property
    def version(self) -> str:
        """It changes when a pack is added, edited, accepted or taken away."""
        return version_of(each.hash for each in self.versions)

    @property
    def notes(self) -> list[str]:
        if not self.flagged:
            return []
        return [f"Left out, as the brief is flagged: {', '.join(self.flagged)}. {briefs.ACCEPT}"]


def version_of(hashes: Iterable[str]) -> str:
    """The version of a suite whose packs have these hashes."""
    return digest(sorted(hashes))[:8]


def suite_of(names: Sequence[str], tell: Callable[[str], None] | None = None) -> Suite:
    """The packs that `names` mean: each as for `resolve`, or a folder of packs.

    Raises `PackError` if every one is flagged. `tell` hears of files that were left out.
    """
    versions, title = [], ""
    for name in names:
        folder = Path(name).expanduser()
        found = list(packs_in(folder)) if not (folder / "pack.toml").exists() else []
        found = [pack for pack in found if not any(other in pack.parents for other in found)]
        versions += [resolve(pack.resolve(), tell) for pack in found] or [resolve(name, tell)]
        title = folder.resolve().name if found and len(names) == 1 else ""
    return suite_from(versions, title)


def suite_from(versions: Sequence[PackVersion], name: str = "") -> Suite:
    """The suite of these packs. Several with no `name` are named for what they are.

    Raises `PackError` if every one is flagged.
    """
    versions = sorted(set(versions), key=lambda version: version.name)
    if not name and len(versions) > 1:
        names = [version.name for version in versions]
        name = f"{names[0][:60]} and {len(names) - 1:,} more ({digest(names)[:4]})"
    if len({version.pack_id for version in versions}) < len(versions):
        raise PackError("Two of the packs have the same name. Rename one in its pack.toml.")
    flagged = {v.name: list(flags) for v in versions if (flags := briefs.open_flags(v.load()))}
    ranked = [version for version in versions if version.name not in flagged]
    suite = Suite(name[:LONGEST_NAME], ranked, flagged)
    if not suite.versions:
        raise PackError(f"No pack is left to run. {suite.notes[0]}")
    return suite
