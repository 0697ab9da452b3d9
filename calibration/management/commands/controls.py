from argparse import ArgumentParser, Namespace

from assay import controls
from assay.controls import Controls
from assay.errors import InputError
from assay_site.commands import AssayCommand, Output, given_flags
from calibration.audits import pack_controls, terminal
from calibration.audits.ledger import Books
from packs.models import StoredPack
from rating.models import Study

SCORES = {
    "real": "the score in question",
    "null": "the score of a system that ignores its input",
    "broken": "the score of a system broken on purpose",
    "known_good": "the score of a system known to be right",
    "shuffled": "the score with outputs matched to the wrong items",
    "chance": "the score that guessing gets",
}


class Command(AssayCommand):
    help = (
        "Show whether a score survives its controls. Given a subject or scores, only PASS exits 0."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="STUDY|PACK")
        group = parser.add_argument_group("your own scores")
        for name, meaning in SCORES.items():
            flags = ["--" + name.replace("_", "-"), *(["--score"] if name == "real" else [])]
            group.add_argument(*flags, type=float, metavar="X", help=meaning)
        for name, default, meaning in (
            ("margin", controls.MARGIN, "the lead that the real score needs"),
            ("expected", controls.FLOOR, "what the known-good system must reach"),
        ):
            words = f"{meaning} (default {default}, for scores from 0 to 1)"
            group.add_argument(f"--{name}", type=float, metavar="X", help=words)
        terminal.add_flags(parser)

    def uses_database(self, options: Namespace) -> bool:
        return bool(options.name)

    def run(self, options: Namespace) -> Output:
        scores = given_flags(options, *SCORES)
        if options.name and scores:
            raise InputError("Give a study or pack, or your own scores, but not both.")
        if scores:
            return _ruled(_from_scores(options), options.real, options.chance)
        if not options.name:
            return _guide()
        pack = StoredPack.objects.filter(name=options.name).first()
        if pack and pack.current and not Study.objects.filter(name=options.name).exists():
            return _ruled(pack_controls.controls_of(pack.current))
        study = Study.objects.named(options.name)
        calibration = terminal.audit(study, options).calibration().value
        books = Books(study, calibration)
        return terminal.rulings(calibration, options, books.controls)


def _ruled(run: Controls, score: float | None = None, chance: float | None = None) -> Output:
    ruling = run.verdict(score, chance=chance)
    return Output(run.as_json(score, chance=chance), ruling.text(), ruling.ok)


def _from_scores(options: Namespace) -> Controls:
    real, margin, run = options.real, options.margin, Controls()
    if real is None:
        raise InputError("Give the score in question with --real.")
    if options.null is not None:
        run.add(controls.null_control(options.null, real, margin=margin))
    if options.broken is not None:
        run.add(controls.negative_control(options.broken, real, margin=margin))
    if options.known_good is not None:
        run.add(controls.positive_control(options.known_good, options.expected))
    if options.shuffled is not None:
        run.add(
            controls.shuffle_control(options.shuffled, real, chance=options.chance, margin=margin)
        )
    return run


def _guide() -> Output:
    example = Controls().add(controls.negative_control(broken=0.85, real=0.86))
    lines = [
        "A control is a run whose result is known beforehand. With none, a harness is at best",
        "PROVISIONAL.\n",
        *(f"  {kind:<10}{rule}" for kind, rule in controls.KINDS.items()),
        "\nFor example, `assay controls --real 0.86 --broken 0.85` gives:\n",
        example.text(0.86),
        "\n`assay controls STUDY` runs them on a study's judges; `assay controls PACK` reads a",
        "pack's validation.",
    ]
    return Output({"kinds": controls.KINDS, "example": example.as_json(0.86)}, "\n".join(lines))
