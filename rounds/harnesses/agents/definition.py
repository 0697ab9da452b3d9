"""An agent's file: how to start it. The built-in ones have the same form as a user's own."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from assay.errors import InputError
from rounds.harnesses.agents.files import BUILTIN

NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")


class Definition(BaseModel):
    """The keys of NAME.toml, which docs/agents.md describes."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    command: list[str] = Field(min_length=1)
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    stdin: str = ""
    api: Literal["chat", "responses", "messages", "gemini"] | None = None
    version_arguments: list[str] = []
    install: str = ""
    readable: list[str] = []
    litter: list[str] = []
    instructions: str | None = None
    instructions_file: str = Field("AGENTS.md", pattern=r"^\.?\w[\w.-]*$")

    @field_validator("env", mode="before")
    @classmethod
    def _spelled(cls, env: Any) -> Any:
        """People write `QUIET = true` and `RETRIES = 3` without quotes."""
        if not isinstance(env, dict):
            return env
        return {n: str(v).lower() if isinstance(v, int | float) else v for n, v in env.items()}


def read_definition(file: Path) -> Definition:
    """The agent that `file` defines. Raises `InputError` with what to mend."""
    if not NAME.fullmatch(file.stem.lower()):
        raise InputError(f"Rename {file}: a name has up to 40 letters, digits, dots and dashes.")
    given = _table(file)
    if (parent := given.pop("extends", None)) is not None:
        builtin = {path.stem: path for path in sorted(BUILTIN.glob("*.toml"))}
        if str(parent) not in builtin:
            raise InputError(f"In {file}, `extends` must be one of {', '.join(builtin)}.")
        for name, value in _table(builtin[parent]).items():
            own = given.get(name, value)
            given[name] = value | own if isinstance(value, dict) and isinstance(own, dict) else own
    try:
        return Definition(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise InputError(f"In {file}, mend `{key}`: {problem['msg']}.") from None


def _table(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read: {error}.") from None
