"""Secrets that the site must read back, encrypted under its secret key.

The key is in no database and no backup, so a copy of either opens none of them. Stored text
depends on `PURPOSE` and on the cipher, which is Fernet.
"""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from assay_site import home

PURPOSE = "assay secrets at rest"


def encrypt(text: str, password: str = "") -> str:
    """With a `password`, reading it back takes that as well as the site's key."""
    return _cipher(password).encrypt(text.encode()).decode()


def decrypt(stored: str, password: str = "") -> str | None:
    """The text, or None if it was encrypted under a key that this site does not have."""
    try:
        return _cipher(password).decrypt(stored.encode()).decode()
    except InvalidToken:
        return None


def _cipher(password: str) -> MultiFernet:
    secrets = [str(settings.SECRET_KEY)]
    if (settings.ASSAY_HOME / home.KEY_FILE).exists():  # From before ASSAY_SECRET_KEY was set.
        secrets.append(home.secret_key(settings.ASSAY_HOME))
    keys = (salted_hmac(PURPOSE, password, each, algorithm="sha256").digest() for each in secrets)
    return MultiFernet([Fernet(urlsafe_b64encode(key)) for key in keys])
