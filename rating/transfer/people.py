"""Telling people from judges by name, and keeping email addresses out of the database."""

import re

from django.utils.crypto import salted_hmac

from rating import pseudonyms

EMAIL = re.compile(r"[^\s@<>]{1,64}@[^\s@<>]+\.\w+")
PERSONAL_COLUMN = re.compile(r"e-?mail|\bip(_|\b)", re.I)
_JUDGE = re.compile(
    r"(?<![a-z])(judge|llm|(chat)?gpt|gemini|(code)?llama|mi[sx]tral|qwen|deepseek|sonnet|haiku"
    r"|openai|anthropic|model|auto|claude[\W_]*(\d|opus))(?![a-z])"
)
_PERSON = re.compile(r"(?<![a-z])(human|person|expert|annotator)(?![a-z])")


def sounds_like_a_judge(name: str) -> bool:
    return bool(_JUDGE.search(name.lower())) and not _PERSON.search(name.lower())


def pseudonym(identity: str) -> str:
    """The same on every import into this site, and not to be traced without the site's secret."""
    digest = salted_hmac("imported rater", identity.casefold(), algorithm="sha256").hexdigest()
    # A name alone is one of a few thousand, and two people who shared it would become one rater.
    return f"{pseudonyms.pseudonym(digest)} {digest[:5]}"


def without_email(name: str) -> str:
    email = EMAIL.search(name)
    return pseudonym(email[0]) if email else name
