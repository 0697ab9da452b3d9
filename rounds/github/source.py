"""The git address that a workflow installs Assay from. Its bare name is another's on PyPI."""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from assay.errors import InputError
from packs import git

SOURCE = re.compile(
    r"(?:git\+)?(?:https://(?P<user>[^/@\s]+@)?|ssh://git@|git@)(?P<host>[\w.-]+(?::\d+(?=/))?)[/:]"
    r"(?P<path>[\w.~/-]+?)/?(?:@(?P<revision>[\w./+-]+))?",
    re.ASCII,
)


def given_source(address: str) -> str:
    """As pip takes it. A runner has no SSH key, so an SSH address becomes an https one."""
    if not (found := SOURCE.fullmatch(address.strip())):
        raise InputError(
            "--source must be the address of Assay's git repository, as in "
            "https://github.com/OWNER/assay, with @COMMIT or @TAG after it to pin a release."
        )
    if found["user"]:
        raise InputError("--source holds a user name or password, which would be committed.")
    revision = f"@{found['revision']}" if found["revision"] else ""
    return f"git+https://{found['host']}/{found['path']}{revision}"


def own_source() -> str:
    """Where this copy came from, pinned to its commit. Empty if that is no public address."""
    for address, commit in (_installed_from(), _cloned_from()):
        with suppress(InputError):
            return given_source(f"{re.sub('^https://[^/@]+@', 'https://', address)}@{commit}")
    return ""


def _installed_from() -> tuple[str, str]:
    """pip records a git address in direct_url.json (PEP 610)."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("assay").read_text("direct_url.json") or "{}")
        return origin["url"], origin["vcs_info"]["commit_id"]
    return "", ""


def _cloned_from() -> tuple[str, str]:
    root = Path(__file__).resolve().parents[2]
    # Installed in a project's virtual environment, the repository around it is not Assay's.
    with suppress(git.GitError):
        if git.top_folder(root).resolve() == root:
            address = git.git(root, "config", "remote.origin.url").decode().strip()
            pushed = git.git(root, "merge-base", "HEAD", "origin/HEAD").decode().strip()
            return address, pushed
    return "", ""
