from argparse import ArgumentParser, Namespace

from assay_site.commands import AssayCommand, Output
from rounds import blind_runs
from rounds.decision import choose
from rounds.management import run_board
from rounds.management.round_command import add_round_argument, revealed
from rounds.models import Round, Run


class Command(AssayCommand):
    help = "Choose a passing attempt, or none, and reveal who was who. The choice is final."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_round_argument(parser)
        parser.add_argument("label", metavar="LABEL", help="A, B, C... or none")

    def run(self, options: Namespace) -> Output:
        run = Run.objects.named(options.round)
        round_ = None if run else Round.objects.named(options.round)
        if round_:
            run = round_.runs.exclude(labels={}).order_by("created").last()
        if run:
            blind_runs.choose(run, options.label)
            return run_board.revealed(run)
        assert round_
        choose(round_, options.label)
        return revealed(round_)
