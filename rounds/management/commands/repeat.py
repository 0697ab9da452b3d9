from argparse import ArgumentParser, Namespace
from functools import partial

from rich.console import Group
from rich.text import Text

from assay_site.commands import Output
from rounds import terminal
from rounds.errors import provider_errors
from rounds.management.round_command import StartingCommand, described, how_to_run_again
from rounds.scoreboard.summary import DEFAULT_K, checked_k, summarise_round
from rounds.start import DEFAULT_REPEATS, start_repeat


class Command(StartingCommand):
    help = "Have each model attempt a pack many times, and show its pass rate with an interval."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--n", "-n", type=int, default=DEFAULT_REPEATS, help="attempts each")
        parser.add_argument("--k", "-k", type=int, default=DEFAULT_K, help="for pass@k and pass^k")

    def run(self, options: Namespace) -> Output:
        k, version = checked_k(options.k), self.prepared(options.pack, options.models)
        models, n = options.models, options.n
        start = partial(start_repeat, version, models, n, max_tokens=options.max_tokens)
        round_ = self.finished(version, options, start, n)
        summary = summarise_round(round_, k)
        attempts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
        ours = (f"{a.model}: {a.problem}" for a in attempts if a.check_error or a.error)
        problems = [*provider_errors(attempts), *dict.fromkeys(ours)]
        return Output(
            described(round_) | summary.as_json() | {"attempts": attempts},
            Group(
                terminal.rates(round_, summary),
                *(Text(line, "yellow") for line in problems),
                *how_to_run_again(round_),
            ),
        )
