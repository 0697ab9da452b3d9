"""Mine a suite from a repository's history: a folder of packs, and a record to resume from."""

import json
import os
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from assay.errors import InputError
from assay.hashes import digest
from packs import briefs, git, history, starters
from packs.changes import Changes
from packs.hidden_checks.setup import SetupError
from packs.manifest import PackError
from packs.pack import Pack
from packs.proof import Proof, proven
from packs.sandbox import Sandbox
from packs.tree import remove
from packs.validation import Findings

RECORD = "mined.json"
#: After so many set-ups fail in a row, the cause is more likely the machine than the commits.
MOST_FAILED_SETUPS = 5
#: Commits that are tried side by side, if there is a core for each.
MOST_AT_ONCE = 4


def mine(
    folder: Path,
    wishes: starters.Wishes,
    wanted: int,
    since: date | None,
    sandbox: Sandbox,
    tell: Callable[[str], None],
    validations: dict[str, Findings] | None = None,
) -> dict[str, Any]:
    """Write packs into `folder` until it has `wanted`, or the history back to `since` ends.

    Returns `packs`, `skipped` and, if it gave up, why it `stopped`. `tell` hears of each commit
    that is tried. A commit is tried once, unless its set-up failed or the commands have changed.
    `validations` is given each new pack's, by its name.
    """
    miner = _Miner(folder, replace(wishes, repo=git.top_folder(wishes.repo)), sandbox)
    waiting, stopped = deque(history.commits(miner.repo, since)), ""
    width = min(os.cpu_count() or 1, MOST_AT_ONCE)
    # Unlike a ThreadPoolExecutor's, these threads do not hold up an exit on Ctrl-C.
    with ThreadPool(width) as pool:
        while not stopped and (shas := miner.take(waiting, min(width, wanted - len(miner.packs)))):
            miner.save()
            named = ", ".join(sha[:8] for sha in shas)
            tell(f"{len(miner.packs)} of {wanted} packs. Trying {named}…")
            for sha, result in zip(shas, pool.imap(miner.attempt, shas), strict=True):
                said = miner.settle(sha, result)
                if validations is not None and not isinstance(result, InputError):
                    validations[result[0].name] = result[2]
                miner.save()
                tell(f"  {sha[:8]}: {said}")
            if miner.failed_setups >= MOST_FAILED_SETUPS:
                stopped = (
                    f"{miner.failed_setups} set-ups in a row failed. Mend the cause, or give a "
                    "set-up command (--setup)."
                )
    miner.save()
    return {"packs": miner.packs, "skipped": miner.skipped, "stopped": stopped}


class _Miner:
    """A suite's folder and its record. Only `attempt` may be called from another thread."""

    def __init__(self, folder: Path, wishes: starters.Wishes, sandbox: Sandbox) -> None:
        self.folder, self.wishes, self.repo, self.sandbox = folder, wishes, wishes.repo, sandbox
        self.record = _record(folder, self.repo, [wishes.command, wishes.setup])
        self.packs, self.skipped = self.record["packs"], self.record["skipped"]
        self.seen = {each["commit"] for each in (*self.packs, *self.skipped)}
        self.merged = {
            sha: pack["name"]
            for pack in self.packs
            for sha in history.merged_by(self.repo, pack["commit"])
        }
        self.failed_setups = 0

    def take(self, waiting: deque[history.Commit], count: int) -> list[str]:
        """The next `count` commits that are worth a run. Those on the way are skipped."""
        shas: list[str] = []
        theirs: set[str] = set()
        later = []  # What a merge among them brought in is tried only if that makes no pack.
        while waiting and len(shas) < count:
            if (sha := (commit := waiting.popleft()).sha) in self.seen:
                continue
            part = f"It is part of a merge that made a pack.\nThat is {self.merged.get(sha)}."
            if sha in theirs:
                later.append(commit)
            elif reason := part if sha in self.merged else history.objection(self.repo, commit):
                self.skipped.append({"commit": sha, "reason": reason})
            else:
                shas.append(sha)
                theirs.update(history.merged_by(self.repo, sha))
        waiting.extendleft(reversed(later))
        return shas

    def attempt(self, sha: str) -> Proof | InputError:
        """The commit's pack and its flaky cases, or why it makes none."""
        name = f"{self.folder.name[:91]}-{sha[:8]}"
        try:
            pack = starters.from_commit(replace(self.wishes, name=name), sha)
            return self._twin(pack) or proven(pack, self.sandbox, narrow=not self.wishes.command)
        except InputError as error:
            return error

    def settle(self, sha: str, result: Proof | InputError) -> str:
        """Write the pack, or record why there is none. Returns what to tell of it."""
        if not isinstance(result, InputError):
            result = self._twin(result[0]) or result
        is_setup = isinstance(result, SetupError)
        self.failed_setups = self.failed_setups + 1 if is_setup else 0
        if isinstance(result, InputError):
            reason = f"Its set-up fails.\n{result}" if is_setup else str(result)
            self.skipped.append({"commit": sha, "reason": reason, "retry": is_setup})
            return f"skipped. {reason if self.failed_setups == 1 else reason.splitlines()[0]}"
        pack, flaky, _ = result
        grade, day = briefs.grade(pack), history.day(self.repo, sha)
        remove(self.folder / pack.name)  # Left half written by an interruption.
        starters.write(pack, self.folder / pack.name)
        self.packs.append(
            {"name": pack.name, "commit": sha, "date": day, "fix": _fingerprint(pack)}
            | {"flaky": flaky, "brief": grade.name, "flags": list(grade.flags)}
        )
        self.merged |= dict.fromkeys(history.merged_by(self.repo, sha), pack.name)
        return f"kept. {pack.summary}"

    def _twin(self, pack: Pack) -> PackError | None:
        fix = _fingerprint(pack)
        twin = next((each["name"] for each in self.packs if each["fix"] == fix), None)
        return PackError(f"It makes the same change as a pack.\nThat is {twin}.") if twin else None

    def save(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (draft := self.folder / f".{RECORD}").write_text(json.dumps(self.record, indent=1) + "\n")
        draft.replace(self.folder / RECORD)


def _fingerprint(pack: Pack) -> str:
    """The same for a fix and its cherry-pick."""
    changes = Changes.between(pack.fixture, pack.reference or {})
    return digest([[line for line in c.diff().splitlines() if line[:1] in "+-"] for c in changes])


def _record(folder: Path, repo: Path, commands: list[str | None]) -> dict[str, Any]:
    record: dict[str, Any] = {"repo": str(repo), "commands": commands, "packs": [], "skipped": []}
    if not (path := folder / RECORD).exists():
        return record
    try:
        old = json.loads(path.read_bytes())
        if old["repo"] != str(repo):
            raise PackError(f"{folder} was mined from {old['repo']}. Choose another name.")
        for pack in old["packs"]:
            if (folder / pack["name"]).is_dir():
                record["packs"].append(pack)
            else:
                gone = {"commit": pack["commit"], "reason": "Its pack was deleted.", "final": True}
                record["skipped"].append(gone)
        is_same = old["commands"] == commands
        record["skipped"] += [
            each for each in old["skipped"] if each.get("final", is_same and not each.get("retry"))
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise PackError(f"{path} is damaged. Restore it, or choose another name.") from None
    return record
