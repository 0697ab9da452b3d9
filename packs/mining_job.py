"""The job that makes packs from a repository for the site, and stores each as it is proven."""

import json
from collections import Counter
from typing import Any

from django.conf import settings

from assay.errors import InputError
from assay.tables.cells import storable
from assay_site.jobs import Lease
from packs import briefs, history, miner, starters, store
from packs.loader import load_pack
from packs.models import Mining, StoredPack
from packs.proof import tried
from packs.repositories import allowed_repository
from packs.sandbox import Sandbox, choose_sandbox
from packs.validation import Findings

MOST_REASONS = 12
LONGEST_REASON = 3_000


def perform(job: Mining, lease: Lease) -> None:
    """The job. Run again, it goes on from the commits that it has tried."""
    wishes = starters.Wishes(
        name=job.name,
        repo=allowed_repository(job.repo),
        command=job.command or None,
        setup=job.setup or None,
        brief=job.brief or None,
    )
    (_one_commit if job.commit else _history)(job, lease, wishes, choose_sandbox())


def _history(job: Mining, lease: Lease, wishes: starters.Wishes, sandbox: Sandbox) -> None:
    folder = settings.ASSAY_HOME / "mined" / job.name
    validations: dict[str, Findings] = {}

    def keep(record: dict[str, Any]) -> dict[str, Any]:
        for name in (pack["name"] for pack in record["packs"]):
            if not store.is_known(name):  # One that is stored may have been edited since.
                pack = load_pack(folder / name)
                with lease.write():
                    version = store.store(pack, job.by)
                    if name in validations:
                        store.record_validation(version, validations[name], sandbox.name)
                    else:  # It was proven before an interruption.
                        store.start_validation(version, job.by)
        return {"found": _found(record), "progress_done": len(record["packs"])}

    def tell(sentence: str) -> None:
        if (path := folder / miner.RECORD).exists():
            lease.update(**keep(json.loads(path.read_bytes())))
        lease.update(doing=storable(sentence.strip()), progress_total=job.wanted)
        lease.end_if_stopping()

    try:
        lease.finish(
            **keep(miner.mine(folder, wishes, job.wanted, None, sandbox, tell, validations))
        )
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None


def _found(record: dict[str, Any]) -> dict[str, Any]:
    """As much of the miner's record as a page shows, however long the history."""
    reasons = [storable(each["reason"]) for each in record["skipped"]]
    whole = {reason.partition("\n")[0]: reason for reason in reversed(reasons)}
    common = Counter(reason.partition("\n")[0] for reason in reasons).most_common(MOST_REASONS)
    return {
        "packs": record["packs"],
        "skipped": len(reasons),
        "reasons": [
            [times, line, whole[line].partition("\n")[2][-LONGEST_REASON:]]
            for line, times in common
        ],
        "notes": [record["stopped"]] if record.get("stopped") else [],
    }


def _one_commit(job: Mining, lease: Lease, wishes: starters.Wishes, sandbox: Sandbox) -> None:
    def tell(sentence: str) -> None:
        lease.update(doing=sentence)
        lease.end_if_stopping()

    pack, notes, findings = tried(starters.from_commit(wishes, job.commit), sandbox, tell)
    if faults := findings.faults:
        raise InputError(*map(storable, [*faults, *notes]))
    grade = briefs.grade(pack)
    facts = {"name": pack.name, "commit": job.commit, "date": history.day(wishes.repo, job.commit)}
    notes = [storable(note) for note in (*notes, pack.omissions) if note]
    found = {"packs": [facts | {"brief": grade.name, "flags": grade.flags}], "notes": notes}
    with lease.write():
        if StoredPack.objects.usable().filter(name=pack.name).exists():
            raise InputError(f"There is already a pack named {pack.name}. Choose another name.")
        store.record_validation(store.store(pack, job.by), findings, sandbox.name)
        lease.finish(found=found)
