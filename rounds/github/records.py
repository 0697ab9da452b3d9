"""A finished round as JSON, and back as rows: for the next run, and the scoreboard file."""

import re
from datetime import datetime
from typing import Any, TypeVar

from django.db import models, transaction
from django.utils import timezone

from assay_site import rows
from packs.hidden_checks import CheckResult
from packs.hidden_checks.results import Failure, clip
from packs.manifest import NAME
from packs.models import PackVersion, StoredPack
from rounds.github.events import REPOSITORY
from rounds.models import Attempt, IssueRound, Round
from rounds.models.calls import RECEIPT_FIELDS
from rounds.models.rounds import POLICY
from rounds.outcomes import Outcome
from rounds.systems import MOST_COLUMNS

M = TypeVar("M", bound=models.Model)

PACK = ["version", "hash", "summary"]
ROUND = ["id", "created", "started_by", "simulated", "assay_version"]
LINK = ["repository", "issue", "url", "is_public", "base_branch", "base_commit", "folder"]
LINK += ["holds_fixture"]
ATTEMPT = ["label", "model", "outcome", "stop", "turns", *RECEIPT_FIELDS, "seconds"]
ATTEMPT += ["provider_error", "served_by", "harness"]
MOST_FAILURES = 50
LONGEST_PROBLEM = 300


def record_of(link: IssueRound) -> dict[str, Any]:
    """It names the models: while the round is blind, it may leave only under seal.

    Nothing in it is for admins alone, as a check's log and errors are.
    """
    round_ = link.round
    attempts = round_.attempts.in_order().defer("artefact")
    return {
        **rows.dump(round_, ROUND),
        "id": str(round_.pk),
        "created": round_.created.isoformat(),
        **rows.dump(link, LINK),
        "pack": {"name": round_.pack.name, **rows.dump(round_.version, PACK)},
        "policy": round_.policy_fields,
        "attempts": [rows.dump(a, ATTEMPT) | {"check": _verdict(a.result)} for a in attempts],
    }


@transaction.atomic
def restore(record: dict[str, Any]) -> IssueRound:
    """The round, waiting for its choice. Raises ValueError, TypeError or KeyError if malformed."""
    version = _version(record["pack"])
    round_ = _row(Round, record | record["policy"], ROUND + POLICY)
    round_.created = moment(record["created"])
    if not 1 <= len(record["attempts"]) <= MOST_COLUMNS:
        raise ValueError(f"a round has from 1 to {MOST_COLUMNS} attempts")
    attempts = [_attempt(data, round_, at) for at, data in enumerate(record["attempts"])]
    if len({attempt.label for attempt in attempts}) < len(attempts):
        raise ValueError("two attempts share a label")
    round_.version, round_.pack, round_.status = version, version.pack, Round.Status.READY
    round_.size = len(attempts)
    judged = [attempt.outcome for attempt in attempts if attempt.is_judged]
    round_.passed, round_.judged = judged.count(Outcome.PASS), len(judged)
    round_.save(force_insert=True)
    Attempt.objects.bulk_create(attempts)
    link = _row(IssueRound, record, LINK)
    _require(REPOSITORY.fullmatch(link.repository), "repository must be OWNER/NAME")
    link.url = web_address(link.url)
    link.round, link.ran, link.is_posted = round_, IssueRound.Ran.ELSEWHERE, True
    link.save()
    return link


def require_hash(text: str) -> None:
    _require(re.fullmatch("[0-9a-f]{64}", text), "hash must be a SHA-256")


def web_address(text: str) -> str:
    """Pages link to it, so it may not be a script."""
    _require(re.fullmatch(r"https?://[!-~]{1,1000}", text), "url must be a web address")
    return text


def moment(text: str) -> datetime:
    """An ISO time with its zone. Raises ValueError for anything else."""
    when = datetime.fromisoformat(text)
    _require(timezone.is_aware(when) and 1970 < when.year < 9000, f"{text} needs a time zone")
    return when


def _version(pack: dict[str, Any]) -> PackVersion:
    """A version that this site has never stored gets a row without files."""
    version = _row(PackVersion, pack, PACK)
    require_hash(version.hash)
    _require(NAME.fullmatch(pack["name"]), "the pack's name is not one")
    if known := PackVersion.objects.select_related("pack").filter(hash=version.hash).first():
        return known
    version.pack, _ = StoredPack.objects.get_or_create(name=pack["name"])
    version.has_files = False
    version.save()
    return version


def _attempt(data: dict[str, Any], round_: Round, position: int) -> Attempt:
    attempt = _row(Attempt, {"served_by": "", "harness": "loop"} | data, ATTEMPT)
    _require(re.fullmatch("[A-Z]", attempt.label), "label must be a capital letter")
    _require(attempt.model and attempt.outcome and attempt.stop, "an attempt is incomplete")
    attempt.round, attempt.position, attempt.state = round_, position, Attempt.State.DONE
    attempt.created = attempt.finished = round_.created
    if check := data["check"]:
        attempt.check_result = CheckResult(
            passed=attempt.outcome == Outcome.PASS,
            total=int(check["total"]),
            passed_count=int(check["passed_count"]),
            failures=tuple(Failure(clip(case), clip(why)) for case, why in check["failures"]),
            flags=tuple(map(clip, check["flags"])),
            crash=clip(check["crash"]),
        ).to_json()
    return attempt


def _verdict(result: CheckResult | None) -> dict[str, Any] | None:
    if result is None:
        return None
    return {
        "total": result.total,
        "passed_count": result.passed_count,
        "failures": [
            [failure.case, failure.problem[:LONGEST_PROBLEM]]
            for failure in result.failures[:MOST_FAILURES]
        ],
        "flags": result.flags,
        "crash": result.crash,
    }


def _row(model: type[M], data: dict[str, Any], names: list[str]) -> M:
    """An unsaved row, with each value held to its column's type and range."""
    for name in names:
        _require(not isinstance(data[name], list | dict), f"{name} must be a single value")
    values = rows.load(model, data, names)
    for name, value in values.items():
        _require(
            not isinstance(value, int | float) or 0 <= value < 2**31, f"{name} is out of range"
        )
    return model(**{name: clip(v) if isinstance(v, str) else v for name, v in values.items()})


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
