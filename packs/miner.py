"""Mine a suite from a repository's history: a folder of packs, and a record to resume from."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from assay.errors import InputError
from assay.hashes import digest
from packs import briefs, git, history, starters
from packs.changes import Changes
from packs.hidden_checks.setup import SetupError
from packs.manifest import PackError
from packs.pack import Pack
from packs.proof import proven
from packs.sandbox import Sandbox, SandboxError
from packs.tree import TreeError, remove

RECORD = "mined.json"
#: After so many set-ups fail in a row, the cause is more likely the machine than the commits.
MOST_FAILED_SETUPS = 5


def mine(
    folder: Path,
    wishes: starters.Wishes,
    wanted: int,
    since: date | None,
    sandbox: Sandbox,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """Write packs into `folder` until it has `wanted`, or the history back to `since` ends.

    Returns `packs`, `skipped` and, if it gave up, why it `stopped`. `tell` hears of each commit
    that is tried. A commit is tried once, unless its set-up failed or the commands have changed.
    """
    repo = git.top_folder(wishes.repo)
    record = _record(folder, repo, [wishes.command, wishes.setup])
    packs, skipped, failed_setups = record["packs"], record["skipped"], 0
    seen = {each["commit"] for each in (*packs, *skipped)}
    merged = {sha: p["name"] for p in packs for sha in history.merged_by(repo, p["commit"])}
    for commit in history.commits(repo, since):
        if len(packs) >= wanted or failed_setups == MOST_FAILED_SETUPS:
            break
        if (sha := commit.sha) in seen:
            continue
        part = f"It is part of a merge that made a pack.\nThat is {merged.get(sha)}."
        reason = part if sha in merged else history.objection(repo, commit)
        if reason:
            skipped.append({"commit": sha, "reason": reason})
            continue
        _save(folder, record)
        tell(f"{len(packs)} of {wanted} packs. Trying {sha[:8]}…")
        name = f"{folder.name[:91]}-{sha[:8]}"
        try:
            pack = starters.from_commit(replace(wishes, name=name), sha)
            fix = _fingerprint(pack)
            if twin := next((p["name"] for p in packs if p["fix"] == fix), None):
                raise PackError(f"It makes the same change as a pack.\nThat is {twin}.")
            pack, flaky = proven(pack, sandbox, narrow=not wishes.command)
        except SandboxError:
            raise
        except (InputError, TreeError) as error:
            is_setup = isinstance(error, SetupError)
            failed_setups = failed_setups + 1 if is_setup else 0
            reason = f"Its set-up fails.\n{error}" if is_setup else str(error)
            skipped.append({"commit": sha, "reason": reason, "retry": is_setup})
            _save(folder, record)
            tell(f"  Skipped. {reason if failed_setups == 1 else reason.splitlines()[0]}")
        else:
            failed_setups, grade = 0, briefs.grade(pack)
            remove(folder / name)  # Left half written by an interruption.
            starters.write(pack, folder / name)
            facts = {"name": name, "commit": sha, "date": history.day(repo, sha), "fix": fix}
            packs.append(facts | {"flaky": flaky, "brief": grade.name, "flags": list(grade.flags)})
            merged |= dict.fromkeys(history.merged_by(repo, sha), name)
            _save(folder, record)
    _save(folder, record)
    stopped = ""
    if failed_setups == MOST_FAILED_SETUPS:
        stopped = f"{failed_setups} set-ups in a row failed. Mend the cause, or give --setup."
    return {"packs": packs, "skipped": skipped, "stopped": stopped}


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


def _save(folder: Path, record: dict[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (draft := folder / f".{RECORD}").write_text(json.dumps(record, indent=1) + "\n")
    draft.replace(folder / RECORD)
