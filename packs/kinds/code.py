"""A code pack: one case, attempted in a copy of its fixture and judged by a hidden check."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from assay.errors import Faults
from packs import manifest
from packs.cases import Case, Cases, ListedCases, Prompt
from packs.kinds import PackKind
from packs.pack import BRIEF, SCRIPTS, Pack, PackError, require_python, text_of
from packs.sandbox import choose_sandbox
from packs.validation import Findings, validate

if TYPE_CHECKING:
    from packs.models import Corpus, PackVersion


class Code(PackKind):
    in_workspace = has_check = True
    command = "run"

    def verify(self, pack: Pack, where: str) -> None:
        toml = f"{where}pack.toml"
        with Faults(PackError) as faults:
            if not pack.check.command:
                with faults.noted():
                    manifest.TomlTable(pack.settings, "task", toml).text("entrypoint", None)
            with faults.noted():
                manifest.read_budget(manifest.TomlTable(pack.settings, "budget", toml), None)
            faults.read(None, _verify_brief, pack, where)
            faults.read(None, _verify_fixture, pack, where)
            if not pack.check.command:
                purpose = "the hidden check, unless [check] names a command"
                for name in (n for n in SCRIPTS if n in pack.files or n == "check.py"):
                    faults.read(None, require_python, pack.files, name, where, purpose)
            elif "check.py" in pack.files:
                raise PackError(f"{toml} sets a check command, but check.py exists. Keep one.")

    def cases(self, version: "PackVersion", corpus: "Corpus | None" = None) -> Cases:
        pack = version.load()
        prompt = Prompt([{"role": "user", "content": pack.brief}])
        return ListedCases([Case(0, pack.name, pack.name, pack.name, {"": prompt})])

    def validate(self, pack: Pack) -> tuple[Findings, str]:
        return validate(pack, sandbox := choose_sandbox()), sandbox.name

    def named_paths(self, pack: Pack) -> Sequence[str]:
        return pack.entrypoint_paths


def _verify_brief(pack: Pack, where: str) -> None:
    if not text_of(pack.files, "brief.md", where, BRIEF).strip():
        raise PackError(f"{where}brief.md is empty. Write the task there: a model is told no more.")


def _verify_fixture(pack: Pack, where: str) -> None:
    if not pack.fixture:
        advice = "Put the starting files there."
        if pack.origin:
            advice = (
                "Upload the zip as a new suite and name its repository there, or store the pack "
                "with `assay validate FOLDER`."
            )
        raise PackError(f"{where}fixture/ is missing or empty. {advice}")
    if pack.entrypoint and pack.entrypoint not in pack.fixture:
        raise PackError(
            f"{where}pack.toml: entrypoint is {pack.entrypoint!r}, but fixture/ has no such file. "
            "Add it, or correct the name under [task]."
        )


KIND = Code()
