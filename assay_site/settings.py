"""Django settings. All that a user can change comes from the environment: see docs/operating.md."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from django.utils.functional import lazy

from assay_site import addresses, home


def _count(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise ImproperlyConfigured(f"{name} is {text!r}, but must be a whole number from 1.")
    return int(text)


def _database(url: str) -> dict[str, Any]:
    try:
        database = dict(dj_database_url.parse(url)) if url else {}
    except ValueError as error:
        raise ImproperlyConfigured(
            "DATABASE_URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME."
        ) from error
    if database.get("ENGINE", SQLITE) != SQLITE:
        return database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    return {
        "ENGINE": SQLITE,
        "NAME": database.get("NAME") or ASSAY_HOME / "assay.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that starts to write fails at once instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000",
        },
    }


SQLITE = "django.db.backends.sqlite3"
PACKAGE = Path(__file__).resolve().parent
# A wheel holds the templates and static files inside this package; a checkout, beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

ASSAY_HOME = home.locate()
ASSAY_APPS = ["assay_site", "packs", "rounds", "rating", "calibration", "portal"]
ASSAY_MIGRATES = True
ASSAY_WORKERS = _count("ASSAY_WORKERS", 8)
ASSAY_LEASE_SECONDS = _count("ASSAY_LEASE_SECONDS", 30)
ASSAY_REPOSITORIES = [p for p in os.environ.get("ASSAY_REPOSITORIES", "").split(os.pathsep) if p]
ASSAY_PUBLIC_URL = ""
globals().update(addresses.settings_for(os.environ.get("ASSAY_PUBLIC_URL", "")))

DEBUG = False
SECRET_KEY = os.environ.get("ASSAY_SECRET_KEY") or lazy(home.secret_key, str)(ASSAY_HOME)
DATABASES = {"default": _database(os.environ.get("DATABASE_URL", "").strip())}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "assay_site.formats"

INSTALLED_APPS = [
    *ASSAY_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "assay_site.middleware.safe_headers",
    "assay_site.forms.submissions.FormsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "assay_site.access.AccessMiddleware",
]
ROOT_URLCONF = "assay_site.urls"
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# HSTS claims this host alone. Its subdomains and the preload list are not Assay's to claim.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20

AUTH_USER_MODEL = "assay_site.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "site:sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "site:sign-in"
# Cookies ignore ports, so the default names would collide with any other local Django site.
SESSION_COOKIE_NAME = "assay_session"
CSRF_COOKIE_NAME = "assay_csrf"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "assay_site.templatetags.forms",
                "assay_site.templatetags.page",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "assay_site.forms.renderer.FormRenderer"

_plotly = find_spec("plotly")
assert _plotly and _plotly.origin
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", Path(_plotly.origin).parent / "package_data")]
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL", "").strip() or "memory://localhost/"
ASSAY_HAS_BROKER = not CELERY_BROKER_URL.startswith("memory:")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # At lower levels it logs the paths of refused requests, and private links are paths.
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
