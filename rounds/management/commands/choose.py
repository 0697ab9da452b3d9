from argparse import ArgumentParser, Namespace

from assay_site.commands import AssayCommand, Output
from rounds.decision import choose
from rounds.management.round_command import add_round_argument, revealed
from rounds.models import Round


class Command(AssayCommand):
    help = "Choose a passing attempt, or none, and reveal who was who. The choice is final."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_round_argument(parser)
        parser.add_argument("label", metavar="LABEL", help="A, B, C... or none")

    def run(self, options: Namespace) -> Output:
        round_ = Round.objects.named(options.round)
        choose(round_, options.label)
        return revealed(round_)
