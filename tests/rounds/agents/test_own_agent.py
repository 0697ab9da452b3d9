"""A user's own small agent, in the real sandbox, behind the real proxy."""

import json
import threading

import pytest

from assay.errors import InputError
from packs.sandbox import Sandbox
from rounds import doctor
from rounds.blind_view import blind_board
from rounds.board.masks import Mask
from rounds.github.issue_commands import request_in
from rounds.harnesses.agents.channel import Exchange
from rounds.harnesses.agents.files import own_folder
from rounds.harnesses.agents.harness import Agent
from rounds.harnesses.agents.installation import locate
from rounds.harnesses.agents.proxy import Proxy
from rounds.models import Call
from rounds.providers.scripted import Raw, Say, call, in_order
from rounds.reruns import run_again
from rounds.systems import entrants
from tests.environment import eventually
from tests.rounds.wire import OUTPUT, WIRES, Said, streamed


def sent(asked):
    return asked.messages[0]["content"]


def test_it_solves_a_pack_and_its_tools_are_in_the_transcript(define, attempt, models, viewer):
    models["m"] = in_order(Say(calls=[call("shell", line="ls")], cost=0.5), Say("Done.", cost=1))
    define("""
        said = json.load(post())["choices"][0]["message"]
        result = {"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": "a list"}
        post(messages=[said, result]).read()
        solve()
    """)
    done = attempt("pocket+openai:m")
    assert (done.outcome, done.stop, done.turns, done.cost) == ("pass", "finished", 2, 1.5)
    page = viewer.get(done.get_absolute_url()).text
    assert all(words in page for words in (done.system, "shell", "a list", "of its own"))


def test_it_sees_no_key_no_check_and_no_network(define, attempt, endpoint, tmp_path):
    (keys := own_folder().parent / "keys.local").write_text("OTHER_API_KEY=secret")
    places = [str(keys), str(tmp_path / "doubling/check.py"), "check.py"]
    define(f"""
        import socket
        port = {endpoint.url.split(":")[2].removesuffix("/v1")}
        seen = {{
            "files": [place for place in {places} if os.path.exists(place)],
            "connects": socket.socket().connect_ex(("127.0.0.1", port)) == 0,
            "text": str(os.environ) + "".join(p.read_text() for p in Path.home().glob(".l*")),
        }}
        post(messages=[{{"role": "user", "content": json.dumps(seen)}}]).read()
    """)
    attempt()
    (asked,) = endpoint.requests
    seen = json.loads(sent(asked))
    assert (seen["files"], seen["connects"]) == ([], False)
    assert "scripted-endpoint-key" not in seen["text"]
    assert asked.headers["authorization"] == "Bearer scripted-endpoint-key"


def test_it_can_use_no_other_model_path_or_hosted_tool(define, attempt, endpoint):
    define("""
        refused = [post(model="aardvark").status, post("/v1/files").status]
        picture = {"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}
        refused.append(post(messages=[{"role": "user", "content": [picture]}]).status)
        post(messages=[{"role": "user", "content": str(refused)}], models=["aardvark"], n=9,
             tools=[{"type": "web_search"}], max_tokens=10**6).read()
    """)
    attempt()
    (asked,) = endpoint.requests
    assert sent(asked) == "[403, 404, 403]"
    assert asked.body.keys() == {"model", "messages", "max_completion_tokens"}
    assert asked.body["max_completion_tokens"] == 1000


@pytest.mark.parametrize(
    ("then", "ceiling", "stop", "turns"),
    [
        ("post().read()", {"turns": 2}, "turns", 2),
        ("post().read()", {"tokens": 12}, "tokens", 3),
        ("time.sleep(1)", {"seconds": 4}, "wall_clock", 1),
    ],
)
def test_it_does_not_outlive_a_ceiling(define, attempt, endpoint, then, ceiling, stop, turns):
    define(f"solve()\npost().read()\nwhile True:\n try: {then}\n except Exception: pass")
    done = attempt(**ceiling)
    assert (done.outcome, done.stop, len(endpoint.requests)) == ("pass", stop, turns)


def test_a_stream_arrives_before_it_ends_and_is_metered(define, attempt, models):
    def events():
        *opening, usage, last = WIRES["chat"].events(Said("Hello there"))
        yield from opening
        assert heard.wait(30)
        yield from (usage, last)

    heard, relayed = threading.Event(), []
    models["m"] = lambda asked: streamed(events())
    define("assert b'[DONE]' in post(stream=True).read()\nsolve()")
    with pytest.MonkeyPatch.context() as patch:
        stream = Exchange.stream
        patch.setattr(Exchange, "stream", lambda *a: (relayed.append(stream(*a)), heard.set()))
        done = attempt("pocket+openai:m")
    assert (done.outcome, done.output_tokens) == ("pass", OUTPUT)
    assert len(relayed) > 2


def limited(seconds):
    return Raw({"error": {"message": "Slow"}}, 429, {"Retry-After": str(seconds)})


def test_a_rate_limit_is_waited_out_unseen_and_off_the_clock(define, attempt, models):
    models["m"] = in_order(limited(1.5), "Hi")
    define("assert post().status == 200\nsolve()")
    done = attempt("pocket+openai:m")
    assert done.outcome == "pass"
    assert [c.state for c in Call.objects.of(done)] == ["refused", "answered"]
    assert done.seconds < (done.finished - done.created).total_seconds() - 1.5


def test_its_pause_after_a_broken_stream_is_off_the_clock(define, attempt, models):
    models["m"] = in_order(streamed(list(WIRES["chat"].events(Said("Hello there")))[:2]), "Hi")
    define("""
        try: post(stream=True).read()
        except Exception: time.sleep(1.5)
        post().read(), solve()
    """)
    done = attempt("pocket+openai:m")
    assert (done.outcome, done.stop) == ("pass", "finished")
    assert done.seconds < (done.finished - done.created).total_seconds() - 1.4


@pytest.fixture
def impatient(define, models, monkeypatch):
    """`impatient(answer, code)`: the agent hangs up on a call that then gets `answer`."""
    (signs := own_folder() / "signs").mkdir()
    exchanges, serve = [], Proxy.serve
    monkeypatch.setattr(Proxy, "serve", lambda *a: (exchanges.append(a[1]), serve(*a)))

    def impatient(answer, code):
        def slow(asked):
            (signs / "asked").touch()
            eventually(exchanges[0].has_hung_up)
            return answer

        models["m"] = slow
        leaves = f"""
            from http.client import HTTPConnection
            line = HTTPConnection(os.environ["URL"].removeprefix("http://"))
            line.request("POST", "/v1/chat/completions", json.dumps(dict(model="m", messages=[])))
            while not os.path.exists("{signs}/asked"): time.sleep(0.02)
            line.close()
            {code}
        """
        define(leaves, 'readable = ["signs"]')

    return impatient


def test_giving_up_during_a_rate_limit_is_the_providers_failure(impatient, attempt, endpoint):
    impatient(limited(1.1), "")
    done = attempt("pocket+openai:m")
    assert (done.stop, done.is_judged, len(endpoint.requests)) == ("provider", False, 1)


def test_a_reply_that_it_timed_out_on_is_not_paid_for_twice(impatient, attempt, endpoint):
    impatient("Hi", "assert b'Hi' in post(messages=[]).read(); solve()")
    done = attempt("pocket+openai:m")
    assert (done.outcome, done.turns, len(endpoint.requests)) == ("pass", 1, 1)


@pytest.mark.parametrize(("work", "outcome"), [("solve()", "pass"), ("", "no_artefact")])
def test_one_stopped_by_the_sandbox_counts_whatever_its_verdict(define, attempt, work, outcome):
    define(f"post().read()\n{work}\nwhile True: print('x' * 2**20)")
    done = attempt()
    assert (done.outcome, done.stop, done.is_judged) == (outcome, "limit", True)
    assert "sandbox" not in blind_board(done.round).attempts[0].sentence


@pytest.mark.parametrize(
    ("said", "asking"),
    [
        (Say("Hi", usage={"prompt_tokens": 4096}), "messages=[{'content': 'word ' * 9000}]"),
        ('{"name": "sh", "arguments": {}}', "tools=[{'function': {'name': 'sh'}}]"),
    ],
    ids=["cut prompt", "unparsed call"],
)
def test_a_local_servers_set_up_is_not_the_models(
    define, attempt, models, endpoint, monkeypatch, said, asking
):
    monkeypatch.setenv("OLLAMA_BASE_URL", endpoint.url)
    models["m"] = in_order(said)
    define(f"post({asking}).read()")
    done = attempt("pocket+ollama:m")
    assert (done.stop, done.is_judged) == ("setup", False)


def test_a_providers_failure_is_not_the_models_even_if_it_exits_well(define, attempt, models):
    broken = list(WIRES["chat"].events(Said("Hello there")))[:2]
    models["m"] = lambda asked: streamed(broken)
    define("try: post(stream=True).read()\nexcept Exception: pass")
    done = attempt("pocket+openai:m")
    assert (done.outcome, done.stop) == ("transport_error", "provider")


def test_one_that_cannot_start_is_not_counted(define, attempt):
    define("print('No settings were found.')")
    done = attempt()
    assert (done.outcome, done.stop) == ("check_error", "fault")
    assert "No settings were found." in done.check_error


def test_an_interrupted_one_keeps_its_receipts_and_can_start_afresh(
    define, attempt, run_jobs, monkeypatch
):
    define("post().read()\nsolve()")
    work = Agent.work
    with monkeypatch.context() as patch:  # The second call finds what a crash would have left.
        patch.setattr(Agent, "work", lambda *given: (work(*given), work(*given))[1])
        done = attempt()
    assert (done.stop, done.is_judged, done.output_tokens) == ("interrupted", False, 5)
    run_again(done.round)
    run_jobs()
    done.refresh_from_db()
    assert (done.outcome, done.turns, done.output_tokens) == ("pass", 1, 10)


def test_its_instructions_and_litter_are_no_part_of_its_work(define, attempt, endpoint):
    code = """
        post(messages=[{"role": "user", "content": Path("AGENTS.md").read_text()}]).read()
        Path(".pocket").mkdir(), Path(".pocket/log").write_text("x"), solve()
    """
    files = {"fixture/AGENTS.md": "Ours."}
    define(code, 'litter = [".pocket"]')
    plain = attempt(files=files)
    (own_folder() / "terse.md").write_text("Theirs.")
    define(code, 'litter = [".pocket"]\ninstructions = "terse.md"')
    told = attempt(files=files)
    assert [sent(asked) for asked in endpoint.requests] == ["Ours.", "Theirs."]
    assert plain.harness != told.harness
    assert plain.changes.patch() == told.changes.patch()
    assert "pocket" not in str(told.changes.patch())


@pytest.mark.parametrize(
    ("settings", "system", "cause"),
    [
        ('api = "messages"', "pocket+openai:a", "needs the messages API"),
        ("", "pocket@1.0+openai:a", "not 1.0"),
        ("comand = 1", "pocket+openai:a", "mend `comand`"),
        ('readable = [".."]', "pocket+openai:a", "may not read"),
        ('instructions = "none.md"', "pocket+openai:a", "cannot be read"),
    ],
)
def test_what_cannot_run_is_refused_first(define, version, endpoint, settings, system, cause):
    define("", settings)
    with pytest.raises(InputError, match=cause):
        entrants(version, system)


def test_a_sandbox_with_no_channel_is_refused(define):
    define("")
    with pytest.raises(InputError, match="needs the bubblewrap sandbox"):
        locate(own_folder() / "pocket.toml", Sandbox())


def test_the_doctor_finds_it_and_says_how_to_install_the_others(define, monkeypatch):
    define("")
    monkeypatch.setenv("PATH", "")
    said = " ".join(finding.found for finding in doctor.examine())
    assert f"pocket {locate(own_folder() / 'pocket.toml').version} is at" in said
    assert "npm install -g @openai/codex" in said


def test_the_board_hides_its_name_and_github_takes_it():
    assert Mask(["pocket-knife@1a+openai:x"])("By PocketKnife.") == "By [hidden]."
    (system,) = request_in("models: `Codex+openai:gpt-5.4`").models
    assert str(system) == "codex+openai:gpt-5.4"
