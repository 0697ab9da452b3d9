from argparse import Namespace

from django.core.management.base import CommandParser

from assay_site.commands import AssayCommand, Output
from calibration.systems.pairs import make_pairs
from calibration.systems.stored import StudySystems
from rating.models import Study


class Command(AssayCommand):
    help = (
        "Make a study of pairs from a study's outputs, for people or a judge to vote on. Most go "
        "to the systems whose order is least sure. Run it again with a larger count to add more."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("study", metavar="STUDY")
        add("--count", metavar="N", type=int, default=200, help="pairs in all (default: 200)")
        add("--name", default="", help="of the pair study (default: STUDY-pairs)")

    def run(self, options: Namespace) -> Output:
        source = StudySystems(Study.objects.named(options.study))
        made = make_pairs(source, options.count, options.name)
        data = {"study": made.study.name, "added": made.added, "pairs": made.total}
        return Output(data, f"{made} Invite people to vote, or use assay run-judge.")
