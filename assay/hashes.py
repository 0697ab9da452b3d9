import hashlib
import json


def digest(value: object) -> str:
    """The SHA-256 of `value` as JSON, in hex. It is the same for equal values on any machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
