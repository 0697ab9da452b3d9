"""Fixtures that keep every model call on a loopback endpoint of the test's own."""

import os

import pytest

from rounds.providers import lanes
from rounds.providers.catalogue import PROVIDERS
from rounds.providers.scripted import ScriptedEndpoint


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    """Whoever runs the tests may have keys of their own, in the environment or in the checkout."""
    for name in list(os.environ):
        if name.endswith(
            ("_API_KEY", "_BASE_URL", "_MODELS", "_LIMIT_FIELD", "_API", "_CONCURRENCY")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setattr("rounds.providers.keys.KEYS_FILE", "test-keys.local")
    lanes.forget()


@pytest.fixture
def endpoint(monkeypatch, no_real_keys):
    """Every provider points here. Add models with `endpoint.models[name] = script`."""
    with ScriptedEndpoint() as endpoint:
        for provider in PROVIDERS:
            for name, value in endpoint.environment(provider).items():
                monkeypatch.setenv(name, value)
        yield endpoint
