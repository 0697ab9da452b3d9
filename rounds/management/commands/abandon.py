from argparse import ArgumentParser, Namespace

from assay_site.commands import AssayCommand, Output
from rounds.decision import abandon
from rounds.management.round_command import add_round_argument, revealed
from rounds.models import Round


class Command(AssayCommand):
    help = "Reveal and count a round without choosing. A round that is running is stopped first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_round_argument(parser)

    def run(self, options: Namespace) -> Output:
        round_ = Round.objects.named(options.round)
        abandon(round_)
        return revealed(round_)
