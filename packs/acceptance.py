"""Accepting a flagged brief or a model's draft: a line under [history], and so a new version."""

from pathlib import Path

from packs import briefs
from packs.expectations import with_setting
from packs.loader import pack_of_files
from packs.manifest import PackError
from packs.pack import Pack
from packs.tree import File

ORIGINAL = "original-brief.md"


def accepted(pack: Pack, by: str = "") -> Pack:
    """The pack with its flags accepted. `by` names who did so, away from the pack's folder."""
    pack = with_setting(pack, "history", "accepted", True)
    return with_setting(pack, "history", "accepted_by", by) if by else pack


def with_draft(pack: Pack, brief: str, model: str) -> Pack:
    """The pack with the brief that `model` wrote, marked as such, and its earlier one kept."""
    files = {ORIGINAL: pack.files["brief.md"], **pack.files, "brief.md": File(brief.encode())}
    pack = with_setting(pack_of_files(files, pack.origin), "history", "brief_by", model)
    return with_setting(pack, "task", "summary", briefs.summary(brief))


def acceptor(pack: Pack) -> str:
    """Who accepted the stored pack's flags away from its folder, if anyone did."""
    return str(briefs.history_of(pack).get("accepted_by", ""))


def is_acceptance(stored: Pack, pack: Pack) -> bool:
    """Whether `stored` is `pack`, with nothing changed but that someone has accepted its flags."""
    by = acceptor(stored)
    return bool(by and briefs.open_flags(pack) and accepted(pack, by) == stored)


def rewrite(folder: Path, pack: Pack, *names: str) -> None:
    """Write these files of `pack` to its folder, in this order. Each is replaced in one step."""
    try:
        for name in names:
            (draft := folder / f".{name}").write_bytes(pack.files[name].content)
            draft.replace(folder / name)
    except OSError as error:
        raise PackError(f"{folder} cannot be written: {error.strerror}.") from None
