"""What tests need from the machine, and what they must not take from it."""

import os
import re
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
USERS_SETTINGS = re.compile(
    r"ASSAY_(?!TEST_).*|.*_API_KEY|(OPENAI|GITHUB)_.*|.*_BASE_URL|CELERY_BROKER_URL|DATABASE_URL"
)


def forget_users_settings():
    """No test may spend a developer's key or touch their site."""
    for name in list(os.environ):
        if USERS_SETTINGS.fullmatch(name):
            del os.environ[name]


def shared_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    if not folder.exists():
        pytest.skip(f"needs the public data set ../shared/data/{name}")
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=90):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return value
