"""Telling people from judges by name, and keeping email addresses out of the database."""

import re

from django.utils.crypto import salted_hmac

from assay.tables.cells import name_key
from rating import pseudonyms

EMAIL = re.compile(r"[^\s@<>]{1,64}@[^\s@<>]+\.\w+")
PERSONAL_COLUMN = re.compile(r"e-?mail|\bip(_|\b)", re.I)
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
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def kind_by_name(name: str) -> str:
    """The kind of rater that a name suggests, or blank."""
    spaced = _HUMP.sub(" ", name).lower()
    if _PERSON.search(spaced):
        return "human"
    if _CHECK.fullmatch(name_key(name)):
        return "check"
    if _JUDGE.search(spaced) or _JUDGE.search(name.lower()):
        return "judge"
    return "human" if _RATER.search(spaced) else ""


def pseudonym(identity: str) -> str:
    """The same on every import into this site, and not to be traced without the site's secret."""
    digest = salted_hmac("imported rater", identity.casefold(), algorithm="sha256").hexdigest()
    # A name alone is one of a few thousand, and two people who shared it would become one rater.
    return f"{pseudonyms.pseudonym(digest)} {digest[:5]}"


def without_email(name: str) -> str:
    email = EMAIL.search(name)
    return pseudonym(email[0]) if email else name
