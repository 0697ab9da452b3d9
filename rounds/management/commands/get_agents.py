import re
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from rounds.harnesses.agents.definition import read_definition
from rounds.harnesses.agents.files import agent_files
from rounds.harnesses.agents.installation import is_installed
from rounds.providers.keys import setting


class Command(AssayCommand):
    help = (
        "Install each missing agent that ASSAY_MODELS or these files name as AGENT+provider:name, "
        "by the `install` command in its definition. The GitHub workflows run this."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="any text")

    def uses_database(self, options: Namespace) -> bool:
        return False

    def run(self, options: Namespace) -> Output:
        text = "\n".join([setting("ASSAY_MODELS"), *map(_read, options.files)])
        installed: list[str] = []
        failed: list[str] = []
        # The text may be a stranger's. It only picks among the agents, and enters no command.
        for name, file in agent_files().items():
            if not re.search(rf"(?<![\w.-]){re.escape(name)}(@[\w.-]+)?[ \t]*\+", text, re.I):
                continue
            definition = read_definition(file)
            if is_installed(definition, file):
                continue
            if definition.install:
                self.note(f"{name}: {definition.install}")
                _shell(definition.install, file.parent)
            (installed if is_installed(definition, file) else failed).append(name)
        if failed:
            raise InputError(
                f"Not installed: {', '.join(failed)}. `assay doctor` says what is missing."
            )
        said = f"Installed {', '.join(installed)}." if installed else "No agent is missing."
        return Output({"installed": installed}, said)


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None


def _shell(command: str, folder: Path) -> None:
    """Its output goes to standard error, which `--json` leaves free."""
    subprocess.run(["/bin/sh", "-c", command], cwd=folder, stdout=sys.__stderr__, check=False)
