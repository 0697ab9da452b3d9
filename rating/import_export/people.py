"""Telling people from judges by name, and keeping email addresses out of the database."""

import hashlib
import hmac
import re
from datetime import datetime

from django.conf import settings

from assay.tables.cells import name_key
from rating import pseudonyms
from rating.models import PseudonymKey

EMAIL = re.compile(r"[^\s@<>]{1,64}@[^\s@<>]+\.\w+")
PERSONAL_COLUMN = re.compile(r"e-?mail|(?<![^\W_])ip(address)?(?![^\W_])", re.I)
_PSEUDONYM = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+ [0-9a-f]{5}")
_JUDGE = re.compile(
    r"(?<![a-z])(judge|llm|(chat)?gpt|gemini|gemma|(code)?llama|mi[sx]tral|qwen|deepseek|sonnet"
    r"|haiku|grok|prometheus|openai|anthropic|model|auto|claude[\W_]*(\d|opus))(?![a-z])"
)
_PERSON = re.compile(r"(?<![a-z])(humans?|person|people|expert|annotator)(?![a-z])")
#: Said of judges too, as in `llm_rater`.
_RATER = re.compile(r"(?<![a-z])(rater|reviewer|worker|labell?er|coder|author|user|sme)(?![a-z])")
_CHECK = re.compile(
    r"(unit|hidden)?(tests|testsuite|check(er)?)|unittest|pytest|(auto)?grader|verifier|regex"
    r"|(exact|string)match"
)
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def kind_by_name(name: str) -> str:
    """The kind of rater that a name suggests, or blank."""
    spaced = HUMP.sub(" ", name).lower()
    if _PERSON.search(spaced) or is_pseudonym(name):  # Such as "Emerald Llama 710c8".
        return "human"
    if _CHECK.fullmatch(name_key(name)):
        return "check"
    if _JUDGE.search(spaced) or _JUDGE.search(name.lower()):
        return "judge"
    return "human" if _RATER.search(spaced) else ""


def pseudonym(identity: str) -> str:
    """The same on every import into this site, also after a restore. Other sites give others."""
    key = PseudonymKey.objects.values_list("key", flat=True).first() or _first_key()
    digest = hmac.new(bytes.fromhex(key), identity.casefold().encode(), "sha256").hexdigest()
    # A name alone is one of a few thousand, and two people who shared it would become one rater.
    return f"{pseudonyms.pseudonym(digest)} {digest[:5]}"


def keep_key(since: datetime) -> None:
    """Call this when raters are stored, and no sooner: a restore needs an empty site."""
    PseudonymKey.objects.get_or_create(pk=1, defaults={"key": _first_key(), "created": since})


def _first_key() -> str:
    return hashlib.sha256(f"imported rater{settings.SECRET_KEY}".encode()).hexdigest()


def is_pseudonym(name: str) -> bool:
    return bool(_PSEUDONYM.fullmatch(name))


def without_email(name: str) -> str:
    """The name, or a pseudonym if it holds an email address."""
    email = EMAIL.search(name)
    return pseudonym(email[0]) if email else name
