from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from assay.errors import InputError
from assay_site import jobs
from assay_site.commands import AssayCommand, Output
from packs import acceptance, briefs
from packs.acceptance import ORIGINAL
from packs.loader import load_pack
from packs.models import PackVersion
from packs.search import packs_in
from packs.store import resolve
from rounds import brief_job
from rounds.batch import caps
from rounds.models import BriefJob, Call
from rounds.providers import default_models, parse_model


class Command(AssayCommand):
    help = "Have a model rewrite the briefs of past fixes. No draft is paid for twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        about = "a pack, or a suite whose thin and flagged briefs are wanted"
        add("folders", nargs="+", type=Path, metavar="FOLDER", help=about)
        add("--model", help="provider:name (default: the first that has a key)")
        caps.add_flags(parser)

    def run(self, options: Namespace) -> Output:
        model = parse_model(options.model) if options.model else default_models()[0]
        model.endpoint()  # Refuses one that has no key.
        cap = caps.from_flags(options)
        folders = dict.fromkeys(f for given in options.folders for f in _wanted(given.expanduser()))
        versions = {folder: resolve(folder, self.note) for folder in folders}
        start = partial(brief_job.start, versions.values(), str(model), cap)
        job = jobs.finish(start, partial(self.wait, label="Drafting"))
        results = [_written(folder, version, job) for folder, version in versions.items()]
        lines = [] if results else ["No brief is left to draft."]
        for each in results:
            lines.append(f"{each['pack']}: {each['reason'] or 'model-written, ' + each['brief']}")
            lines += [f"    {flag}" for flag in each["flags"]]
        calls = Call.objects.of(job)
        made = calls.billed().count()
        lines.append(calls.receipt().text() if made else "No new call was made.")
        if job.problem:
            lines.append(f"{job.problem} Run the same command to go on.")
        if any(each["written"] for each in results):
            lines.append(f"Read each new brief.md. The one before it is kept as {ORIGINAL}.")
        data = {"model": job.model, "packs": results, "calls": made, "stopped": job.problem}
        return Output(data, "\n".join(lines), all(each["written"] for each in results))


def _wanted(folder: Path) -> list[Path]:
    """The packs to draft for. A brief that a model wrote, or someone accepted, is left alone."""
    is_pack = (folder / "pack.toml").exists()
    found = [folder] if is_pack else packs_in(folder)
    fixes = [pack for pack in map(load_pack, found) if briefs.history_of(pack)]
    if not fixes:
        raise InputError(
            f"{folder} holds no pack of a past fix. `assay init --from-history N` makes some."
        )
    return [
        pack.folder
        for pack in fixes
        if pack.folder
        and briefs.may_be_drafted(pack)
        and (is_pack or briefs.grade(pack).name != "fair")
    ]


def _written(folder: Path, version: PackVersion, job: BriefJob) -> dict[str, Any]:
    draft = job.drafts.get(version.hash, {"reason": "It has no draft yet."})
    pack = load_pack(folder)
    if pack.hash != version.hash:
        draft = {"reason": "It was changed or accepted meanwhile, and is left as it is."}
    if "brief" in draft:
        pack = acceptance.with_draft(pack, draft["brief"], job.model)
        # The mark comes before the brief, so that no crash leaves a model's words unmarked.
        acceptance.rewrite(folder, pack, ORIGINAL, "pack.toml", "brief.md")
    grade = briefs.grade(pack)
    facts = {"pack": pack.name, "written": "brief" in draft, "reason": draft.get("reason", "")}
    return facts | {"brief": grade.name, "flags": grade.flags}
