"""What the commands that start and end rounds have in common."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from django.urls import get_script_prefix
from rich.console import Group
from rich.text import Text

from assay.errors import InputError
from assay_site.addresses import link_to
from assay_site.commands import AssayCommand, Output
from assay_site.plurals import count
from packs.hidden_checks import prepare
from packs.models import PackVersion
from packs.sandbox import choose_sandbox
from packs.store import resolve
from rounds import reruns
from rounds.models import Exposure, Round
from rounds.start import start_round, validate_first
from rounds.systems import Systems, entrants


class RoundCommand(AssayCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", metavar="PACK", help="a folder, or a stored pack's name")
        parser.add_argument(
            "--models",
            metavar="A,B",
            nargs="+",
            action="extend",
            help="provider:name or AGENT+provider:name (default: models of whichever key is set)",
        )
        parser.add_argument(
            "--max-tokens",
            metavar="EACH",
            type=int,
            help="the ceiling of ONE ATTEMPT, in output tokens (default: the pack's max_tokens). "
            "It is not a budget: every attempt may use this many",
        )
        parser.add_argument(
            "--again",
            action="store_true",
            help="run again only the attempts that ended in an error in this command's last round",
        )

    def prepare(self, version: PackVersion, models: Systems) -> None:
        """A pack whose set-up or validation fails is refused here, before any model is paid."""
        if exposure := Exposure.of(version.hash):
            self.note(f"Warning: {exposure} The board: {exposure.url}")
        if (pack := version.load()).setup:
            with self.progress("Installing the pack's dependencies"):
                prepare(pack, choose_sandbox())
        with self.progress("Validating the pack"):
            validate_first(version, models)

    def finished(
        self, options: Namespace, n: int | None = None, version: PackVersion | None = None
    ) -> Round:
        """A new round, or the one that this command last left unfinished. A repeat gives `n`."""
        version = version or resolve(options.pack, self.note)
        self.prepare(version, options.models)
        models = entrants(version, options.models)
        round_ = reruns.earlier_round(
            version,
            Round.Kind.BLIND if n is None else Round.Kind.REPEAT,
            Counter(map(str, models) if n is None else dict.fromkeys(map(str, models), n)),
            version.load().budget.max_tokens if options.max_tokens is None else options.max_tokens,
            after_errors=options.again,
        )
        if round_:
            self.note(f"Going on with {count(round_.uncounted, 'attempt')} of {round_}.")
            reruns.run_again(round_)
        elif options.again:
            raise InputError(
                "In the last day, this command left no attempt to run again. Leave --again out."
            )
        else:
            round_ = start_round(version, models, n, max_tokens=options.max_tokens)
            self.note(f"Started {round_}.")
        self.wait(round_.attempts.all(), "Attempts")
        round_.refresh_from_db()
        return round_


def how_to_run_again(round_: Round) -> list[Text]:
    """Advice on the attempts that no rate counts, or nothing if there are none."""
    if not (offer := reruns.offer(round_)):
        return []
    how = "add --again to this command" if offer.in_place else "give this command again"
    left = count(offer.attempts, "attempt")
    return [Text(f"\nNo rate counts {left}. Run again: once the cause is mended, {how}.", "yellow")]


def add_round_argument(parser: ArgumentParser) -> None:
    parser.add_argument("round", metavar="ROUND", help="a round's id, or its first characters")


def described(round_: Round) -> dict[str, Any]:
    """The keys that every command's JSON has about a round."""
    return {
        "round": str(round_.pk),
        "status": round_.status,
        "pack": round_.version.name,
        "pack_hash": round_.version.hash,
        "policy": round_.policy,
        "simulated": round_.simulated,
        "spent": Exposure.before(round_) is not None,
        "url": _link(round_),
    }


def revealed(round_: Round) -> Output:
    """What a command prints once the round is revealed."""
    from rounds import terminal

    attempts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
    steps = [f"Transcripts: {_link(round_)}"]
    if round_.choice:
        steps.insert(0, f"To put it on a branch: assay apply {round_.short_id}")
    return Output(
        described(round_) | {"chosen": round_.choice or None, "attempts": attempts},
        Group(
            Text(round_.decision + (" (Simulated.)" if round_.simulated else ""), "bold"),
            Text(),
            terminal.reveal(round_, attempts),
            Text("\n" + "\n".join(steps), no_wrap=True, overflow="ignore"),
        ),
    )


def _link(round_: Round) -> str:
    # `reverse` would import the views, which takes longer than several attempts.
    return link_to(f"{get_script_prefix()}rounds/{round_.pk}/")
