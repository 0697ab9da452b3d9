import pytest

from assay_site.models import LogEntry
from rounds.providers import keys
from tests.forms import form_with

KEY = "sk-made-up-for-a-test"
PAGE = "/team/keys/"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path))


def save(admin, key, address=PAGE):
    return form_with(admin.get(address), "Save the key").press(provider="OPENAI_API_KEY", key=key)


def test_an_admin_adds_a_key_and_is_back_at_a_live_round(admin):
    keys.home_file().write_text("# mine\nOLLAMA_CONCURRENCY=2")
    assert f"{PAGE}?next=%2Frounds%2Fnew%2F" in admin.get("/rounds/new/").text
    assert save(admin, "old", f"{PAGE}?next=/rounds/new/").url == "/rounds/new/"
    save(admin, f' OPENAI_API_KEY="{KEY}" ')
    assert (keys.setting("OPENAI_API_KEY"), keys.setting("OLLAMA_CONCURRENCY")) == (KEY, "2")
    assert keys.home_file().stat().st_mode & 0o777 == 0o600
    start = admin.get("/rounds/new/").text
    assert "openai:gpt" in start and "No key is set" not in start
    assert KEY not in start + admin.get(PAGE).text + str(list(LogEntry.objects.values()))


def test_a_key_that_would_not_be_used_is_refused_and_not_shown(admin, monkeypatch, settings):
    page = save(admin, f"{KEY}\nOTHER=1").text
    assert "special character" in page and KEY not in page
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert "is set in the environment" in save(admin, KEY).text
    settings.ASSAY_HAS_BROKER = True
    assert (
        "read their own keys" in admin.post(PAGE, {"provider": "GEMINI_API_KEY", "key": KEY}).text
    )
    assert not keys.home_file().exists()


def test_the_way_back_never_leaves_the_site(admin):
    assert save(admin, KEY, f"{PAGE}?next=//elsewhere.example/").url == PAGE
