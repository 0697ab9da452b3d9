import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

from django.core.management import call_command

from assay.errors import InputError
from assay.tables.reader import read_bytes
from assay_site.commands import AssayCommand, Output
from assay_site.plurals import count
from packs import briefs, miner, starters
from packs.dataset.format import dataset_of
from packs.dataset.starter import dataset_files
from packs.documentation.format import starter_files
from packs.loader import pack_of_files
from packs.manifest import NAME
from packs.pack import Pack
from packs.proof import tried
from packs.sandbox import NoSandbox, choose_sandbox
from packs.tree import File, Tree, write_tree

REPOSITORY_OPTIONS = ("from_commit", "from_history", "repo", "test", "command", "setup", "brief")


class Command(AssayCommand):
    help = "Write a new pack: an example, a table of cases, a past fix or an open bug; or a suite."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("name", nargs="?", metavar="NAME", help="the folder to write; it names the pack")
        add("--dataset", type=Path, metavar="FILE", help="write a pack around a table of cases")
        add("--expected", metavar="COLUMN", help="with --dataset: the column of right answers")
        add("--docs", action="store_true", help="write a documentation pack")
        add("--github", action="store_true", help="write the workflow that runs rounds in issues")
        add("--source", metavar="URL", help="with --github: the git address to install Assay from")
        add("--from-commit", metavar="SHA", help="a past fix: its tests become the check")
        add("--from-history", type=int, metavar="N", help="mine a suite of N past fixes; resumes")
        add("--since", metavar="DATE", help="with --from-history: no commit before YYYY-MM-DD")
        add("--repo", type=Path, metavar="PATH", help="the git repository (default: this one)")
        add("--test", type=Path, metavar="FILE", action="append", help="a test to hide; repeatable")
        add("--command", metavar="CMD", help="how to run the tests (default: guessed)")
        add("--setup", metavar="CMD", help="how to install dependencies (default: guessed)")
        add("--brief", type=Path, metavar="FILE", help="all that a model is told")

    def uses_database(self, options: Namespace) -> bool:
        return False

    def run(self, options: Namespace) -> Output | None:
        from_repository = any(getattr(options, name) is not None for name in REPOSITORY_OPTIONS)
        if options.since and options.from_history is None:
            raise InputError("--since goes with --from-history N.")
        if options.github:
            if options.name or options.docs or options.dataset or from_repository:
                raise InputError("--github writes a workflow, not a pack. Give it alone.")
            call_command("init_github", json=options.json, source=options.source)
            return None
        if options.source:
            raise InputError("--source goes with --github. For a pack's repository, use --repo.")
        folder = _new_folder(options.name, may_resume=options.from_history is not None)
        if options.dataset:
            if options.docs or from_repository:
                raise InputError("--dataset takes no other option but --expected.")
            return _from_table(folder, options.dataset.expanduser(), options.expected)
        if options.expected:
            raise InputError("--expected goes with --dataset FILE.")
        if options.docs and from_repository:
            raise InputError("--docs takes no other option. List repositories in its pack.toml.")
        if from_repository:
            return self.from_repository(folder, options)
        if options.docs:
            files = {p: File(data) for p, data in starter_files(folder.name).items()}
            return _written(folder, files, ["List your sources in pack.toml."], "build-corpus")
        advice = "It passes validation as it is. Put your own task in brief.md and cases.py."
        return _written(folder, starters.example(folder.name), [advice])

    def from_repository(self, folder: Path, options: Namespace) -> Output:
        wishes = starters.Wishes(
            name=folder.name,
            repo=(options.repo or Path()).expanduser(),
            tests=options.test or (),
            command=options.command,
            setup=options.setup,
            brief=_read_brief(options.brief) if options.brief else None,
        )
        if options.from_history is not None:
            return self.from_history(folder, wishes, options)
        if options.from_commit:
            pack = starters.from_commit(wishes, options.from_commit)
            notes = (
                []
                if wishes.brief
                else ["brief.md is the commit's message. Make it say what is wanted, not how."]
            )
        elif wishes.tests and wishes.brief:
            pack = starters.from_failing_test(wishes, wishes.brief)
            left = starters.uncommitted(wishes.repo, pack)
            notes = (
                [f"Not in the fixture: uncommitted changes to {', '.join(left[:5])}."]
                if left
                else []
            )
        else:
            raise InputError(
                "Give --from-commit SHA for a past fix, or --test FILE and --brief FILE for an "
                "open bug."
            )
        notes += filter(None, [pack.omissions, _excluded(pack)])
        try:
            pack, learnt, findings = tried(pack, choose_sandbox(), self.note)
            faults = findings.faults
        except NoSandbox as error:
            learnt, faults = [], [f"The tests could not be run yet. {error}"]
        notes = [*learnt, *notes]
        if flags := briefs.open_flags(pack):
            notes += ["The brief is flagged.", *(f"  {flag}" for flag in flags), briefs.ACCEPT]
        notes += ["The pack is not ready for a round.", *faults] if faults else []
        output = _written(folder, starters.without_fixture(pack), [*_described(pack), *notes])
        starters.write(pack, folder)
        return replace(output, data=output.data | {"valid": not faults}, passed=not faults)

    def from_history(self, folder: Path, wishes: starters.Wishes, options: Namespace) -> Output:
        if options.from_commit or options.test or options.brief:
            raise InputError("--from-history takes no --from-commit, --test or --brief.")
        if (wanted := options.from_history) < 1:
            raise InputError(f"--from-history is {wanted}, but must be at least 1.")
        try:
            since = date.fromisoformat(options.since) if options.since else None
        except ValueError:
            raise InputError(f"--since is {options.since!r}. Write it as YYYY-MM-DD.") from None
        try:
            mined = miner.mine(folder, wishes, wanted, since, choose_sandbox(), self.note)
        except OSError as error:
            raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
        packs = mined["packs"]
        lines = [f"{folder}/ holds {count(len(packs), 'pack')}."]
        for pack in packs:
            lines.append(f"  {pack['name']}  {pack['date']}  brief: {pack['brief']}")
            lines += [f"    {flag}" for flag in pack["flags"]]
            lines += [f"    Flaky, and left out: {case}" for case in pack["flaky"]]
        if any(pack["flags"] for pack in packs):
            lines.append(f"Flagged packs stay out of the ranking. {briefs.ACCEPT}")
        if any(pack["brief"] != "fair" for pack in packs):
            drafts = f"assay draft-briefs {shlex.quote(str(folder))}"
            lines.append(f"With a key, `{drafts}` has a model rewrite the thin and flagged briefs.")
        if len(packs) < wanted:
            lines.append(mined["stopped"] or f"The history ended before {wanted} were found.")
        if skipped := mined["skipped"]:
            lines.append(f"Skipped, as {folder / miner.RECORD} says of each commit:")
            reasons = Counter(each["reason"].splitlines()[0] for each in skipped)
            lines += [f"  {times:>4}  {reason}" for reason, times in reasons.most_common(12)]
        if packs:
            lines.append(f"Next: assay eval {shlex.quote(str(folder))} --models A,B")
        data = {"suite": folder.name, "folder": str(folder), **mined}
        return Output(data, "\n".join(lines), bool(packs) and not mined["stopped"])


def _from_table(folder: Path, path: Path, expected: str | None) -> Output:
    files = dataset_files(folder.name, read_bytes(path), path.name, expected=expected)
    dataset = dataset_of(pack_of_files(files))
    graded = [f"{grader.type}, against the column {grader.column}" for grader in dataset.graders]
    notes = [
        f"  Cases:  {len(dataset):,}",
        f"  Shown:  {', '.join(dataset.shown_columns)}. Write your own prompt in brief.md.",
        f"  Grader: {graded[0] if graded else 'none. Add one in pack.toml, or use --expected.'}",
        *dataset.table.notes,
    ]
    return _written(folder, files, notes, "eval")


def _excluded(pack: Pack) -> str:
    paths = [p for p in pack.settings["fixture"].get("exclude", ()) if not p.endswith("_test.go")]
    if not paths:
        return ""
    return (
        f"Not in the fixture: the submodule {', '.join(paths)}. If tests need it, run `git "
        "submodule update --init --recursive` in the repository, and start again."
    )


def _new_folder(name: str | None, may_resume: bool) -> Path:
    if not name:
        raise InputError("Name the pack, as in `assay init my-task`.")
    folder = Path(name).expanduser()
    if not NAME.fullmatch(folder.name):
        raise InputError(
            f"{folder.name or name!r} cannot name a pack. Use up to 100 letters, digits, dots, "
            "dashes or underscores."
        )
    if may_resume and (folder / miner.RECORD).is_file():
        return folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Choose another name.")
    return folder


def _read_brief(path: Path) -> str:
    try:
        brief = path.expanduser().read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"The brief {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The brief {path} is not UTF-8 text. Save it as UTF-8.") from None
    if not brief.strip():
        raise InputError(f"The brief {path} is empty. Say there what is wrong and what is wanted.")
    return brief


def _described(pack: Pack) -> list[str]:
    hidden = sorted(pack.hidden)
    cases = len(pack.check.expected)
    return [
        f"  Hidden:  {', '.join(hidden[:5])}{' and more' if len(hidden) > 5 else ''}",
        f"  Setup:   {pack.setup or 'none'}",
        f"  Command: {pack.check.command}",
        f"  Cases:   {f'{cases:,} must pass' if cases else 'every one reported must pass'}",
    ]


def _written(folder: Path, files: Tree, notes: list[str], then: str = "validate") -> Output:
    try:
        write_tree(files, folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    lines = [f"Wrote {folder}/", *notes, f"Next: assay {then} {shlex.quote(str(folder))}"]
    data = {"pack": folder.name, "folder": str(folder), "files": sorted(files), "notes": notes}
    return Output(data, "\n".join(lines))
