"""Secrets for links and tokens. The database keeps a digest, so a copy of it opens nothing."""

import hashlib
import secrets


def new() -> str:
    return secrets.token_urlsafe(24)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
