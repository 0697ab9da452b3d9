"""What Assay leaves in an issue for its next run: signed markers, and one encrypted parcel.

Every reader can see both, so each is bound to its repository, issue and round, and is of no use
anywhere else.
"""

import base64
import hashlib
import hmac
import json
import lzma
import os
import re
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from assay.errors import InputError

VARIABLE = "ASSAY_SECRET"
SHORTEST_SECRET = 16
FORMAT = 1
NONCE_BYTES = 12
#: A parcel is padded to a multiple of this, so that its length says nothing about who is who.
BLOCK_BYTES = 3 * 1024
#: The last line of a comment, where no text of a model's can be.
MARKER = re.compile(r"(?:^|\n)<!-- assay:(\d+) (\w+) (\S+) (\S+) ([0-9a-f]{64}) -->\s*\Z")
UNREADABLE = (
    f"The board in this issue cannot be opened: {VARIABLE} has changed since it was posted, or "
    "its comments were edited or deleted. Put the old secret back, or remove the label and add it "
    "again for a new round."
)


@dataclass(frozen=True)
class Marker:
    """An issue has at most one comment for each `kind` and `key`. Anyone can read `facts`."""

    kind: str
    key: str
    facts: dict[str, Any] = field(default_factory=dict)
    #: Base64 text.
    parcel: str = ""


class Seal:
    def __init__(self, secret: str, repository: str, issue: int) -> None:
        if len(secret) < SHORTEST_SECRET:
            state = f"has fewer than {SHORTEST_SECRET} characters" if secret else "is not set"
            raise InputError(
                f"The repository secret {VARIABLE} {state}. It keeps the round blind between "
                "workflow runs. `assay init --github` makes one, and prints the command to set it."
            )
        place = f"assay {FORMAT} {repository.lower()} {issue}".encode()
        # Slow on purpose: a secret that someone typed can be guessed at against a public marker.
        keys = hashlib.scrypt(secret.encode(), salt=place, n=2**14, r=8, p=1, dklen=64)
        self._cipher, self._signing_key = AESGCM(keys[:32]), keys[32:]

    def close(self, content: Any, round_id: str) -> str:
        packed = lzma.compress(json.dumps(content).encode())
        padded = packed + bytes(-len(packed) % BLOCK_BYTES)
        nonce = os.urandom(NONCE_BYTES)
        return _base64(nonce + self._cipher.encrypt(nonce, padded, round_id.encode()))

    def open(self, parcel: str, round_id: str) -> Any:
        try:
            data = base64.b64decode(parcel)
            padded = self._cipher.decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], round_id.encode())
        except (InvalidTag, ValueError):
            raise InputError(UNREADABLE) from None
        return json.loads(lzma.LZMADecompressor().decompress(padded))

    def line(self, marker: Marker) -> str:
        payload = f"{_base64(json.dumps(marker.facts).encode())}.{marker.parcel}"
        parts = (str(FORMAT), marker.kind, marker.key, payload)
        return f"<!-- assay:{' '.join(parts)} {self._signature(*parts)} -->"

    def marker_in(self, body: str) -> Marker | None:
        """The marker that ends this comment, if it was signed for this issue."""
        if not (found := MARKER.search(body)):
            return None
        *parts, signature = found.groups()
        if not hmac.compare_digest(signature, self._signature(*parts)):
            return None
        _, kind, key, payload = parts
        facts, _, parcel = payload.partition(".")
        return Marker(kind, key, json.loads(base64.b64decode(facts)), parcel)

    def _signature(self, *parts: str) -> str:
        message = " ".join(parts).encode(errors="replace")
        return hmac.new(self._signing_key, message, "sha256").hexdigest()


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
