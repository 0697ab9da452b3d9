from argparse import ArgumentParser, Namespace

from rich.console import Group
from rich.text import Text

from assay_site.commands import Output
from rounds.blind_view import blind_board, check_errors
from rounds.board import terminal
from rounds.management.round_command import RoundCommand, described, how_to_run_again


class Command(RoundCommand):
    help = "Have each model attempt a pack once, and show the blind board."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--all", action="store_true", help="show the cases nobody got wrong too"
        )

    def run(self, options: Namespace) -> Output:
        round_ = self.finished(options)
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
