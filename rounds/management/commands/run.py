from argparse import ArgumentParser, Namespace

from rich.console import Group
from rich.text import Text

from assay.errors import InputError
from assay_site.commands import Output
from packs.kinds import kind_named
from packs.models import PackVersion
from packs.store import require_valid, resolve
from rounds.blind_runs import start_blind
from rounds.blind_view import blind_board, check_errors
from rounds.board import terminal
from rounds.management import run_board
from rounds.management.round_command import RoundCommand, described, how_to_run_again
from rounds.runs import Terms


class Command(RoundCommand):
    help = "Have each model attempt a pack once, and show the blind board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--all", action="store_true", help="show the cases nobody got wrong too"
        )
        parser.add_argument("--limit", type=int, metavar="N", help="only a dataset's first N cases")

    def run(self, options: Namespace) -> Output:
        version = resolve(options.pack, self.note)
        if (kind := kind_named(version.kind)).has_check and not kind.in_workspace:
            return self.blind_run(version, options)
        if options.limit is not None:
            raise InputError(f"--limit is for a dataset, and {version.name} is not one.")
        round_ = self.finished(options, version=version)
        for reason in check_errors(round_):
            self.note(f"The check did not run: {reason}")
        board, facts = blind_board(round_), described(round_)
        attempts = [
            {"label": a.label, "outcome": a.outcome, "sentence": a.sentence, "flags": a.flags}
            for a in board.attempts
        ]
        choices = "|".join([*board.choosable, "none"])
        steps = (
            f"\nChoose, and see who was who: assay choose {round_.short_id} {choices}"
            f"\nThe code is on the site: {facts['url']}"
        )
        return Output(
            facts | {"attempts": attempts, "notes": board.notes},
            Group(
                terminal.render(board, all_cases=options.all),
                *how_to_run_again(round_),
                Text(steps),
            ),
        )

    def blind_run(self, version: PackVersion, options: Namespace) -> Output:
        """Giving the command again goes on with what is missing, so --again adds nothing."""
        with self.progress("Validating the pack"):
            require_valid(version)
        terms = Terms(limit=options.limit, max_tokens=options.max_tokens)
        run = start_blind(version, options.models, terms)
        self.wait(run.generations, "Outputs")
        return run_board.board(run, all_cases=options.all)
