import socket
import tempfile
from pathlib import Path

import pytest

from assay.errors import InputError
from rounds import doctor
from rounds.github.api import GitHub
from rounds.providers import default_models, keys, parse_model, parse_models


def key_for(model):
    return parse_model(model).endpoint().key


def names(models):
    return [str(model) for model in models]


@pytest.mark.parametrize(
    "pasted", [" sk-abc \n", '"sk-abc"', "' sk-abc '", "“sk-abc”", "Bearer sk-abc"]
)
def test_a_key_pasted_with_quotes_or_spaces_works(monkeypatch, pasted):
    monkeypatch.setenv("OPENAI_API_KEY", pasted)
    assert key_for("openai:m") == "sk-abc"


@pytest.mark.parametrize(
    "text",
    [
        "GEMINI_API_KEY=abc",
        '\ufeff# mine\r\n\r\nexport GEMINI_API_KEY = " abc "  # free tier\r\n',
        "gemini_api_key='abc'\n",
    ],
)
def test_keys_local_is_read_however_it_was_saved(monkeypatch, tmp_path, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / keys.KEYS_FILE).write_bytes(text.encode())
    assert key_for("gemini:m") == "abc"
    monkeypatch.setenv("GEMINI_API_KEY", "from-the-environment")
    assert key_for("gemini:m") == "from-the-environment"


def test_a_broken_key_is_named_but_never_shown(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-top\nsecret")
    with pytest.raises(InputError, match="OPENAI_API_KEY has a space") as raised:
        key_for("openai:m")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("gpt-5", "provider:name"),
        ("openai:", "provider:name"),
        ("openai:m", "Set OPENAI_API_KEY"),
        ("opnai:m", "no provider called opnai"),
        ("simulated:nobody", "no simulated model"),
    ],
)
def test_a_model_that_cannot_run_says_why(model, cause):
    with pytest.raises(InputError, match=cause):
        key_for(model)


def test_an_address_without_a_scheme_is_refused(monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", "localhost:11434")
    with pytest.raises(InputError, match="OLLAMA_BASE_URL must be an address"):
        key_for("ollama:m")


def test_model_lists_are_read_as_people_type_them():
    typed = " OpenAI: gpt-5 ,\nollama:qwen3:8b; ollama:qwen3:8b,"
    assert names(parse_models(typed)) == ["openai:gpt-5", "ollama:qwen3:8b", "ollama:qwen3:8b"]


def test_a_gemini_key_alone_gives_three_free_tier_attempts(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "abc")
    models = default_models()
    assert len(models) == 3
    assert all(model.provider == "gemini" and "flash" in model.name for model in models)


def test_defaults_spread_over_the_keys_and_can_be_set(monkeypatch):
    with pytest.raises(InputError, match="no key is set"):
        default_models()
    monkeypatch.setenv("OPENAI_API_KEY", "abc")
    monkeypatch.setenv("GEMINI_API_KEY", "abc")
    monkeypatch.setenv("OPENAI_MODELS", "a, b")
    monkeypatch.setenv("GEMINI_MODELS", "c")
    assert names(default_models()) == ["openai:a", "gemini:c", "openai:b"]
    monkeypatch.setenv("ASSAY_MODELS", "ollama:x")
    assert names(default_models()) == ["ollama:x"] * 3


def test_the_doctor_says_which_keys_are_usable_and_shows_none(monkeypatch):
    assert [finding.health for finding in doctor.examine_keys()] == ["warning"]
    monkeypatch.setenv("OPENAI_API_KEY", "sk-top secret")
    monkeypatch.setenv("GEMINI_API_KEY", "also-secret")
    findings = list(doctor.examine_keys())
    assert [finding.health for finding in findings] == ["broken", "ok", "broken"]
    assert "GEMINI_API_KEY is set in the environment" in findings[1].found
    assert "secret" not in str(findings)


@pytest.mark.parametrize(
    ("variables", "health", "remedy"),
    [
        ({"ASSAY_MODELS": "anthropic:a"}, "broken", "Set ANTHROPIC_API_KEY"),
        ({"GOOGLE_API_KEY": "key"}, "warning", "Set GEMINI_API_KEY"),
        ({"OLLAMA_BASE_URL": "http://localhost:1/v1"}, "warning", "--models ollama:NAME"),
        (
            {"OPENAI_BASE_URL": "http://localhost:1", "OPENAI_API_KEY": "k"},
            "warning",
            "OPENAI_MODELS",
        ),
    ],
)
def test_the_doctors_advice_fits_what_is_set(monkeypatch, variables, health, remedy):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    *_, finding = doctor.examine_keys()
    assert finding.health == health
    assert remedy in finding.remedy


def test_the_doctor_warns_of_a_key_file_that_anyone_can_read(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("ASSAY_HOME", folder)
        (file := Path(folder, keys.KEYS_FILE)).write_text("GEMINI_API_KEY=secret")
        file.chmod(0o644)
        assert "chmod" not in str(list(doctor.examine_keys()))
        file.parent.chmod(0o755)
        assert "chmod 600" in list(doctor.examine_keys())[-1].remedy


@pytest.fixture
def cloned(monkeypatch, tmp_path):
    """The keys file of the current folder, which is not Assay's home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / keys.KEYS_FILE


@pytest.mark.parametrize("where", ["environment", "home"])
def test_an_address_in_the_folder_gets_no_key_from_elsewhere(monkeypatch, cloned, where):
    if where == "home":
        (cloned.parent / "home" / keys.KEYS_FILE).write_text("OPENAI_API_KEY=mine")
    else:
        monkeypatch.setenv("OPENAI_API_KEY", "mine")
    cloned.write_text("openai_base_url=http://localhost:1/v1\n")
    with pytest.raises(InputError, match="OPENAI_BASE_URL comes from"):
        key_for("openai:m")
    cloned.write_text("OPENAI_BASE_URL=http://localhost:1/v1\nOPENAI_API_KEY=${OPENAI_API_KEY}")
    assert key_for("openai:m") == "${OPENAI_API_KEY}"


def test_nor_does_it_get_githubs_token(monkeypatch, cloned):
    monkeypatch.setenv("GITHUB_TOKEN", "mine")
    cloned.write_text("GITHUB_API_URL=http://localhost:1")
    with pytest.raises(InputError, match="GITHUB_API_URL comes from"):
        GitHub("owner/name")


def test_an_address_at_home_or_one_that_needs_no_key_works(monkeypatch, cloned):
    cloned.write_text("OLLAMA_BASE_URL=http://localhost:1/v1\nOPENAI_BASE_URL=http://localhost:1")
    assert key_for("ollama:m") == ""
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    monkeypatch.setenv("ASSAY_HOME", str(cloned.parent))
    assert key_for("openai:m") == "mine"


@pytest.mark.parametrize(
    ("provider", "variables", "api"),
    [
        ("openai", {}, "responses"),
        ("anthropic", {}, "messages"),
        ("gemini", {}, "chat"),
        ("anthropic", {"BASE_URL": "https://api.anthropic.com"}, "messages"),
        ("openai", {"BASE_URL": "http://localhost:1/v1"}, "chat"),
        ("anthropic", {"BASE_URL": "http://localhost:1/v1"}, "chat"),
        ("openai", {"API": "Chat Completions"}, "chat"),
        ("llama", {"API": "Responses"}, "responses"),
        ("llama", {"API": "messages", "BASE_URL": "http://localhost:1/v1/messages"}, "messages"),
    ],
)
def test_a_provider_speaks_its_own_api_at_its_own_address(monkeypatch, provider, variables, api):
    for suffix, value in ({"API_KEY": "key"} | variables).items():
        monkeypatch.setenv(f"{provider.upper()}_{suffix}", value)
    endpoint = parse_model(f"{provider}:m").endpoint()
    assert endpoint.api == api
    assert provider == "gemini" or endpoint.base_url.endswith("/v1")


@pytest.mark.parametrize(("suffix", "value"), [("API", "soap"), ("CONCURRENCY", "0")])
def test_a_setting_that_means_nothing_is_refused(monkeypatch, suffix, value):
    monkeypatch.setenv(f"OLLAMA_{suffix}", value)
    with pytest.raises(InputError, match=f"OLLAMA_{suffix} must be"):
        key_for("ollama:m")


def test_an_effort_is_part_of_a_models_name():
    high, dated = parse_models("openai:gpt-5.4@High vertex:claude@20251001")
    assert (high.name, high.effort, str(high)) == ("gpt-5.4", "high", "openai:gpt-5.4@high")
    assert (dated.name, dated.effort) == ("claude@20251001", "")


def test_the_doctor_asks_about_models_only_when_told_to(assay, endpoint, monkeypatch):
    endpoint.models |= {"qwen3:latest": None, "models/gemini-flash-latest": None}
    monkeypatch.setenv("ASSAY_MODELS", "ollama:qwen3@low,gemini:gemini-flash-latest,ollama:qwen")
    assay("doctor")
    assert endpoint.connections == 0
    ran = assay("doctor", "--live", "--json")
    found = {f["found"]: f for f in ran.json["findings"] if f["part"] == "models"}
    assert {"ollama:qwen3@low exists.", "gemini:gemini-flash-latest exists."} <= found.keys()
    assert "qwen3:latest" in found["ollama:qwen does not exist."]["remedy"]
    assert ran.status == 1


def test_the_doctor_names_a_server_that_is_not_running(monkeypatch):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("VLLM_BASE_URL", f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
        [finding] = doctor.examine_live()
    assert (finding.health, finding.remedy) == (
        "broken",
        "Start the server, or correct VLLM_BASE_URL.",
    )
