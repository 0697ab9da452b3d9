from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay.errors import InputError
from assay_site.commands import AssayCommand, Output
from packs.git import is_url
from rounds.git_branch import commit_on_branch
from rounds.management.round_command import add_round_argument
from rounds.models import Round


class Command(AssayCommand):
    help = "Put a round's chosen attempt on a new git branch. Your checkout is left as it is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_round_argument(parser)
        parser.add_argument("--repo", type=Path, help="default: the pack's repository, else here")
        parser.add_argument("--base", help="default: the pack's pinned commit, else HEAD")
        parser.add_argument("--branch", help="default: assay/PACK-ROUND")

    def run(self, options: Namespace) -> Output:
        round_ = Round.objects.named(options.round)
        attempt = round_.attempts.counted().filter(label=round_.choice).first()
        if attempt and attempt.artefact is None:
            raise InputError(
                f"{str(round_).capitalize()} was imported without its code. "
                "That is in the pull request that its issue links to."
            )
        if attempt is None or not (changes := attempt.changes):
            advice = round_.decision or "Choose one with `assay choose`."
            raise InputError(f"{str(round_).capitalize()} has no chosen attempt. {advice}")
        pack = round_.version.load()
        is_here = pack.origin and not is_url(pack.origin.repo) and Path(pack.origin.repo).is_dir()
        repo = options.repo or Path(pack.origin.repo if pack.origin and is_here else ".")
        branch = options.branch or f"assay/{pack.name}-{round_.short_id}"
        commit = commit_on_branch(
            repo.expanduser(),
            changes,
            base=options.base or (pack.origin.commit if pack.origin else "HEAD"),
            branch=branch,
            message=f"{pack.summary or pack.name}\n\nWritten by {attempt.system} and chosen blind, "
            f"as {attempt} of Assay {round_}.\nIt passed the checks of {round_.version}.\n",
        )
        files = [change.path for change in changes]
        return Output(
            {"round": str(round_.pk), "repo": str(repo.resolve()), "branch": branch}
            | {"commit": commit, "files": files},
            f"Attempt {attempt.label} is on the branch {branch} of {repo.resolve()}.\n"
            f"To look at it: git switch {branch}",
        )
