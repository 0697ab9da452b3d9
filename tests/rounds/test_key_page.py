import pytest

from assay_site.models import LogEntry
from rounds.providers import keys, parse_model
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


def save_server(admin, server="Local", address="http://localhost:1/v1", server_key=""):
    form = form_with(admin.get(PAGE), "Save the server")
    return form.press(server=server, address=address, server_key=server_key)


def test_a_server_is_sent_only_the_key_that_was_saved_with_it(admin, monkeypatch):
    keys.home_file().write_text("local_api_key=older\n")
    save_server(admin, server_key=(odd := "a'b\"c\\n#${D}"))
    assert parse_model("local:m").endpoint().key == odd
    start = admin.get("/rounds/new/").text
    assert "local:NAME" in start and "No key is set" not in start
    save_server(admin, address="http://localhost:2/v1")
    endpoint = parse_model("local:m").endpoint()
    assert (endpoint.base_url, endpoint.key) == ("http://localhost:2/v1", "")
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    assert "is set in the environment" in save_server(admin, "shop").text
    assert "is taken" in save_server(admin, "OpenAI").text
    assert "whole address" in save_server(admin, address="localhost:3").text
    assert keys.saved() == {"LOCAL_BASE_URL": "http://localhost:2/v1"}


@pytest.mark.parametrize("lines", ["openai_api_key=k", "MINE_BASE_URL=http://a\nMINE_API_KEY=k"])
def test_a_key_or_a_server_is_removed_after_a_question(admin, lines):
    keys.home_file().write_text(f"# mine\n{lines}\nOLLAMA_CONCURRENCY=2\n")
    question = form_with(admin.get(PAGE), "Remove").press()
    assert lines in keys.home_file().read_text()
    form_with(question, "Remove").press()
    assert keys.home_file().read_text() == "# mine\nOLLAMA_CONCURRENCY=2\n"


def test_a_suite_offers_each_default_model_once(admin):
    save(admin, KEY)
    assert admin.get("/suites/new/").text.count("openai:gpt-5.4-mini") == 1
