"""Secrets for links and tokens. The database keeps a digest, so a copy of it opens nothing."""

import hashlib
import secrets


def new() -> str:
    """A random secret of 192 bits that is safe in a URL."""
    return secrets.token_urlsafe(24)


def digest(secret: str) -> str:
    """What the database keeps in place of `secret`."""
    return hashlib.sha256(secret.encode()).hexdigest()
