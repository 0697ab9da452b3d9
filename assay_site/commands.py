"""What every `assay` command shares: `--json`, exit statuses, the database and progress bars."""

import json
import re
import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.text import Text

from assay.errors import InputError
from assay_site import jobs
from assay_site.cli import BAD_INPUT
from assay_site.database import open_database
from assay_site.disk import full_disk_named

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Output:
    """A command's answer, for a program and for a person. Not `passed` means exit status 1."""

    data: dict[str, Any]
    display: RenderableType = ""
    passed: bool = True


class Encoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return o.as_json() if hasattr(o, "as_json") else super().default(o)


def show(console: Console, content: RenderableType) -> None:
    """Print without letting anyone's text steer the terminal. Plain lines are never re-wrapped."""
    if isinstance(content, str):
        console.print(Text(CONTROL_CHARACTERS.sub("�", content)), soft_wrap=True)
        return
    segments = console.render(content)
    console.print(Segments(Segment(CONTROL_CHARACTERS.sub("�", s.text), s.style) for s in segments))


def given_flags(options: Namespace, *names: str) -> dict[str, Any]:
    """The values of those of these flags that were given, by name."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def refuse_flags(options: Namespace, names: Iterable[str], why: str) -> None:
    """Raise `InputError` for the first of these flags that was given. `why` follows its name."""
    for name in names:
        if (given := getattr(options, name)) is not False and given not in (None, "", []):
            raise InputError(f"--{name.replace('_', '-')} {why}")


class AssayCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    #: False for a process that stays up and so takes its jobs from the broker.
    runs_own_jobs = True

    def run(self, options: Namespace) -> Output | None:
        raise NotImplementedError

    def uses_database(self, options: Namespace) -> bool:
        """Override where the command can work on files alone, leaving `ASSAY_HOME` untouched."""
        return True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        json_help = "print one JSON object" if self.runs_own_jobs else SUPPRESS
        parser.add_argument("--json", action="store_true", help=json_help)
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            output = self._run(Namespace(**options))
        except InputError as error:
            self.note(f"assay: {error}")
            if options["json"]:
                self.stdout.write(json.dumps({"error": str(error)}))
            sys.exit(BAD_INPUT)
        if output is None:
            return
        if options["json"]:
            self.stdout.write(json.dumps(output.data, cls=Encoder, allow_nan=False))
        elif output.display:
            show(self.console, output.display)
        if not output.passed:
            sys.exit(1)

    @full_disk_named()
    def _run(self, options: Namespace) -> Output | None:
        with ExitStack() as stack:
            if self.uses_database(options):
                open_database()
                if self.runs_own_jobs and not settings.ASSAY_HAS_BROKER:
                    stack.enter_context(jobs.run_here())
            return self.run(options)

    @cached_property
    def console(self) -> Console:
        return Console(markup=False, emoji=False, highlight=False)

    @cached_property
    def _aside(self) -> Console:
        return Console(markup=False, emoji=False, highlight=False, stderr=True)

    def note(self, content: RenderableType) -> None:
        """Tell the person something on standard error, which `--json` leaves free."""
        show(self._aside, content)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """A progress bar on standard error, moved by calling `advance(done, total)`."""
        from rich import progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        hidden = not self._aside.is_terminal
        with progress.Progress(
            *columns, console=self._aside, transient=True, disable=hidden
        ) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total or None)

    def wait(self, rows: QuerySet[Any], label: str) -> None:
        """Show progress until these jobs have ended."""
        with self.progress(label) as advance:
            jobs.wait(rows, advance)
