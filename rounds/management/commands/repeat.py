from argparse import ArgumentParser, Namespace

from rich.console import Group
from rich.text import Text

from assay_site.commands import Output
from rounds import terminal
from rounds.errors import provider_errors
from rounds.management.round_command import RoundCommand, described, how_to_run_again
from rounds.scoreboard.summary import DEFAULT_K, checked_k, summarise_round
from rounds.start import DEFAULT_REPEATS


class Command(RoundCommand):
    help = "Have each model attempt a pack many times, and show its pass rate with an interval."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--n", "-n", type=int, default=DEFAULT_REPEATS, help="attempts each")
        parser.add_argument("--k", "-k", type=int, default=DEFAULT_K, help="for pass@k and pass^k")

    def run(self, options: Namespace) -> Output:
        k = checked_k(options.k)
        round_ = self.finished(options, options.n)
        summary = summarise_round(round_, k)
        attempts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
        ours = (f"{a.system}: {a.problem}" for a in attempts if a.check_error or a.error)
        problems = [*provider_errors(attempts), *dict.fromkeys(ours)]
        return Output(
            described(round_) | summary.as_json() | {"attempts": attempts},
            Group(
                terminal.rates(round_, summary),
                *(Text(line, "yellow") for line in problems),
                *how_to_run_again(round_),
            ),
        )
