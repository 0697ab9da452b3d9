"""Which of the server's repositories a page may open."""

from pathlib import Path

from django.conf import settings

from assay.errors import InputError
from assay_site.addresses import link_to, works_only_locally
from packs import git


def allowed_source(typed: str) -> str:
    """As `allowed_repository`, but a site that opens any folder also clones from an address."""
    if git.is_url(typed) and not (_is_shared() or settings.ASSAY_REPOSITORIES):
        return typed
    return str(allowed_repository(typed))


def _is_shared() -> bool:
    return bool(settings.ASSAY_PUBLIC_URL) or not works_only_locally(link_to("/"))


def allowed_repository(typed: str) -> Path:
    """The root of the working copy at the path `typed`, if this site may read it.

    A site that other machines can reach opens only what lies under ASSAY_REPOSITORIES, since
    its admins need not be the people who may read the server's files. Raises `InputError`.
    """
    roots = [Path(root).expanduser().resolve() for root in settings.ASSAY_REPOSITORIES]
    if _is_shared() and not roots:
        raise InputError(
            "This site is shared, so it opens no folder until whoever runs it sets "
            "ASSAY_REPOSITORIES to the folder that holds the repositories."
        )
    if git.is_url(typed):
        raise InputError("That is an address. Clone it on the server, and give the clone's folder.")

    def inside(path: Path) -> Path:
        if roots and not any(path.is_relative_to(root) for root in roots):
            raise InputError(f"This site opens only what lies in {', '.join(map(str, roots))}.")
        return path

    try:
        if not (path := Path(typed).expanduser()).is_absolute():
            raise InputError("Give the whole path, starting with / or ~.")
        if not inside(path := path.resolve()).is_dir():
            raise InputError(f"There is no folder {path} on the machine that runs this site.")
    except (OSError, RuntimeError):
        raise InputError(f"{typed} cannot be opened on the machine that runs this site.") from None
    return inside(git.top_folder(path).resolve())
