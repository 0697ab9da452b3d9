from argparse import ArgumentParser, Namespace

from rich.console import Group
from rich.text import Text

from assay_site.commands import Output
from rounds import terminal
from rounds.management.running import StartingCommand, described
from rounds.scoreboard.summary import DEFAULT_K, checked_k, summarise_round
from rounds.starting import DEFAULT_REPEATS, start_repeat


class Command(StartingCommand):
    help = "Have each model attempt a pack many times, and show its pass rate with an interval."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--n", "-n", type=int, default=DEFAULT_REPEATS, help="attempts each")
        parser.add_argument("--k", "-k", type=int, default=DEFAULT_K, help="for pass@k and pass^k")

    def run(self, options: Namespace) -> Output:
        k, version = checked_k(options.k), self.prepared(options.pack, options.models)
        round_ = start_repeat(version, options.models, options.n, max_tokens=options.max_tokens)
        self.finish(round_)
        summary = summarise_round(round_, k)
        attempts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
        problems = dict.fromkeys(f"{a.model}: {a.problem}" for a in attempts if a.problem)
        return Output(
            described(round_) | summary.as_json() | {"attempts": attempts},
            Group(terminal.rates(round_, summary), *(Text(line, "yellow") for line in problems)),
        )
