"""Where agents' files are. Listing them reads none, so it does not load pydantic."""

from pathlib import Path

from assay_site import home

BUILTIN = Path(__file__).with_name("builtin")


def own_folder() -> Path:
    """Where the user's agents are defined."""
    return home.locate() / "agents"


def agent_files() -> dict[str, Path]:
    """Each agent's file by its name. A user's own takes the place of a built-in one."""
    files = [*sorted(BUILTIN.glob("*.toml")), *sorted(own_folder().glob("*.toml"))]
    return {file.stem.lower(): file for file in files}
