"""Go, Cargo and Maven keep dependencies outside the project. Setup's copies serve every job."""

import os
import shutil
from pathlib import Path

from packs.tree import remove

OFFLINE_MAVEN = "<settings><offline>true</offline></settings>\n"


def filled_by_setup(store: Path, home: Path) -> dict[str, str]:
    """Variables that have each tool download into `store`."""
    return {
        "GOPATH": str(store / "go"),
        "GOCACHE": str(store / "go-build"),
        "GOFLAGS": "-modcacherw",  # Or nobody but root could delete them.
        "CARGO_HOME": str(store / "cargo"),
        # Java takes the home folder from the system's list of users, which has no entry for a job.
        "MAVEN_OPTS": f"-Duser.home={home} -Dmaven.repo.local={store / 'maven'}",
    }


def tidy(store: Path) -> None:
    """Delete from `store` the credentials and notes that set-up left and no job may use."""
    for name in ("credentials", "credentials.toml"):
        remove(store / "cargo" / name)
    # These tie each file to the mirror that it came from, which a job knows nothing of.
    for note in (store / "maven").rglob("_remote.repositories"):
        note.unlink()


def programs(store: Path) -> list[Path]:
    """The folders in `store` where set-up installs programs."""
    return [store / "go/bin", store / "cargo/bin"]


def offered_to_job(store: Path, home: Path) -> dict[str, str]:
    """Variables that have each tool read `store`, offline. What a tool must write is in `home`."""
    env: dict[str, str] = {}
    if (store / "go").is_dir():
        env |= {"GOPATH": str(store / "go"), "GOPROXY": "off"}
    if (store / "go-build").is_dir():
        # Compiling the standard library afresh would take most of each run.
        env["GOCACHE"] = str(home / "go-build")
        shutil.copytree(store / "go-build", env["GOCACHE"], copy_function=_link_or_copy)
    if (store / "cargo").is_dir():
        env |= {"CARGO_HOME": str(store / "cargo"), "CARGO_NET_OFFLINE": "true"}
    if (store / "maven").is_dir():
        (home / ".m2").mkdir(exist_ok=True)
        (home / ".m2/settings.xml").write_text(OFFLINE_MAVEN)
        env["MAVEN_OPTS"] = f"-Duser.home={home} -Dmaven.repo.local={store / 'maven'}"
    return env


def _link_or_copy(source: str, target: str) -> None:
    """Go rewrites its index entries, which are small, and never the outputs that they name."""
    (os.symlink if source.endswith("-d") else shutil.copyfile)(source, target)
