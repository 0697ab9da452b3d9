"""Where the site is reached: the settings that follow from its public URL, and links to it."""

import ipaddress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest

LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
DEFAULT_ADDRESS = "http://127.0.0.1:8000"
YEAR = 365 * 24 * 3600


def settings_for(public_url: str) -> dict[str, Any]:
    """Allowed hosts, CSRF origins and, for an https address, everything that TLS calls for."""
    origin = public_url.strip().rstrip("/").lower()
    parts = urlsplit(origin)
    if origin and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path):
        raise ImproperlyConfigured(
            f"The public URL is {public_url!r}, but must be a scheme and a host with no path, "
            "such as https://assay.example.com or http://192.0.2.7:8000."
        )
    secure = parts.scheme == "https"
    return {
        "ASSAY_PUBLIC_URL": origin,
        "ALLOWED_HOSTS": LOOPBACK_HOSTS + ([bracketed(parts.hostname)] if parts.hostname else []),
        "CSRF_TRUSTED_ORIGINS": [origin] if origin else [],
        "CSRF_COOKIE_SECURE": secure,
        "SESSION_COOKIE_SECURE": secure,
        "SECURE_SSL_REDIRECT": secure,
        "SECURE_PROXY_SSL_HEADER": ("HTTP_X_FORWARDED_PROTO", "https") if secure else None,
        "SECURE_HSTS_SECONDS": YEAR if secure else 0,
    }


def bracketed(host: str) -> str:
    """A host as it is written in a URL."""
    return f"[{host}]" if ":" in host else host


def link_to(path: str, request: HttpRequest | None = None) -> str:
    """The address to give someone else for a page."""
    if settings.ASSAY_PUBLIC_URL:
        return settings.ASSAY_PUBLIC_URL + path
    if request:
        return request.build_absolute_uri(path)
    served = _address_file()
    return (served.read_text() if served.exists() else DEFAULT_ADDRESS) + path


def remember(address: str) -> None:
    """Note where the site is being served, so that commands print links that open it."""
    _address_file().write_text(address)


def _address_file() -> Path:
    return settings.ASSAY_HOME / "address"


def works_only_locally(link: str) -> bool:
    """Whether `link` names this machine in a way that nobody else can follow."""
    host = urlsplit(link).hostname or "localhost"
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
