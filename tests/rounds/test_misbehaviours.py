"""Nothing that a provider does moves a rate: each misbehaviour, against three models.

Each model looks, writes and finishes, in three turns. One is right, one wrong, one right by turns.
An attempt that outlives the misbehaviour counts as it would have. One that is cut off does not
count at all, whatever its work would have scored.
"""

import json
import threading
import time
from itertools import chain, cycle

import pytest

from assay_site import jobs
from packs.loader import load_pack
from packs.store import store
from rounds.models import Scoreboard
from rounds.providers.scripted import Raw, Say, call
from rounds.scoreboard.summary import summarise_round, summarise_scoreboard
from rounds.start import start_round
from tests.rounds.packs import RIGHT, WRONG, write_pack
from tests.rounds.wire import WIRES, Said, streamed

CEILING = 3
LOOK, WRITE, FINISH = range(3)
CODE = {"right": [RIGHT], "wrong": [WRONG], "half": [RIGHT, WRONG]}
TRUE_RATES = {"right": (2, 2), "wrong": (0, 2), "half": (1, 2)}
OVER = threading.Event()


def model(codes):
    codes = cycle(codes)

    def reply(asked):
        if asked.turn == WRITE:
            return Say(calls=[call("write_file", path="solution.py", content=next(codes))])
        return Say(calls=[call("list_files" if asked.turn == LOOK else "done")])

    return reply


def error(status, message="No.", wait="0", **details):
    return Raw({"error": {"message": message, **details}}, status, {"Retry-After": wait})


def events(say):
    calls = [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in say.calls]
    return [e for e in WIRES["chat"].events(Said(calls=calls)) if "'choices': []" not in str(e)]


def pause(seconds):
    OVER.wait(seconds)
    yield b": waiting\n\n"


def keep_alive():
    while not OVER.wait(0.05):
        yield b" "


def once(fault, turn=WRITE):
    """Strikes each attempt the first time that it asks for this turn."""
    struck = set()

    def provider(asked, own):
        if asked.turn != turn or (attempt := asked.messages[-1]["tool_call_id"]) in struck:
            return own(asked)
        struck.add(attempt)
        return fault() if callable(fault) else fault

    return provider


def always(fault, turn=FINISH):
    def provider(asked, own):
        return own(asked) if asked.turn != turn else fault() if callable(fault) else fault

    return provider


def one_at_a_time():
    lock = threading.Lock()

    def provider(asked, own):
        with lock:
            time.sleep(0.35)
            return own(asked)

    return provider


def two_at_a_time():
    places = threading.Semaphore(2)

    def provider(asked, own):
        if not places.acquire(blocking=False):
            return Raw({"error": {"message": "Too many at once."}}, 429)
        time.sleep(0.05)
        places.release()
        return own(asked)

    return provider


def slow_to_start(asked, own):
    return streamed(chain(pause(CEILING * 0.55 * (asked.turn != FINISH)), events(own(asked))))


def stalls(asked, own):
    sent = events(own(asked))
    return streamed(chain(sent[:2], pause(CEILING * 0.55 * (asked.turn != FINISH)), sent[2:]))


def no_tool_parser(asked, own):
    [made] = own(asked).calls
    spelled = {"name": made["function"]["name"], "arguments": {}}
    return f"<tool_call>\n{json.dumps(spelled)}\n</tool_call>"


def drops_old_messages(asked, own):
    return Say(calls=own(asked).calls, usage={"prompt_tokens": 4000, "completion_tokens": 9})


HALF_A_CALL = events(Say(calls=[call("list_files")]))[:2]
#: The provider's name, what it does, and why attempts then stop. None means that they finish.
TABLE = {
    "nothing": ("openai", lambda asked, own: own(asked), None),
    "429 for longer than the ceiling": ("openai", once(error(429, wait=f"{CEILING + 0.2}")), None),
    "503 for longer than the ceiling": ("openai", once(error(503, wait=f"{CEILING + 0.2}")), None),
    "limit on requests at once": ("openai", two_at_a_time(), None),
    "error inside a 200": ("openrouter", once(error(200, code=502)), None),
    "HTML page": ("openai", once(Raw("<html>Bad gateway</html>")), None),
    "stream breaks off": ("openai", once(lambda: streamed(HALF_A_CALL)), None),
    "broken stream is closed in good order": (
        "openai",
        once(lambda: streamed([{"choices": [{"delta": {"content": "I"}}]}, b"data: [DONE]\n\n"])),
        None,
    ),
    "server aborts the reply": ("vllm", once(Say("Let me", finish_reason="abort")), None),
    "server runs short mid-reply": (
        "openai",
        once(Say("Let me", finish_reason="insufficient_system_resource")),
        None,
    ),
    "filter under another name": ("openai", always(Say("I", finish_reason="sensitive")), "filter"),
    "reply with no tokens": ("openrouter", once(Say(usage={"completion_tokens": 0})), None),
    "queue before the first token": ("openai", slow_to_start, None),
    "stall in a stream": ("openai", stalls, None),
    "one at a time, as a local server": ("ollama", one_at_a_time(), None),
    "one at a time, under a hosted name": ("openai", one_at_a_time(), None),
    "hang before the work": ("openai", always(lambda: str(OVER.wait()), WRITE), "provider"),
    "trickle after the work": ("openai", always(lambda: Raw(keep_alive())), "provider"),
    "silence in a stream": (
        "openai",
        always(lambda: streamed(chain(HALF_A_CALL, pause(600)))),
        "provider",
    ),
    "429 for good": ("openai", always(error(429, wait="3600")), "provider"),
    "500 for good": ("openai", always(error(500)), "provider"),
    "credit runs out": ("openai", always(error(429, type="insufficient_quota")), "provider"),
    "key is revoked": ("openai", always(error(401)), "provider"),
    "filtered reply": ("gemini", always(Say(finish_reason="content_filter"), LOOK), "filter"),
    "filtered request": ("openai", always(error(400, code="cyber_policy")), "filter"),
    "no tool parser": ("vllm", no_tool_parser, "setup"),
    "silent truncation": ("ollama", drops_old_messages, "setup"),
}


@pytest.fixture
def measure(background_jobs, endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("rounds.providers.client.FIRST_PAUSE", 0.02)
    monkeypatch.setattr("rounds.providers.clock.LONGEST_GAP", 0.2)
    OVER.clear()

    def measure(provider, behave):
        for name, codes in CODE.items():
            endpoint.models[name] = lambda asked, own=model(codes): behave(asked, own)  # noqa: B008
        pack = load_pack(write_pack(tmp_path / "doubling", turns=3, seconds=CEILING))
        round_ = start_round(store(pack), [f"{provider}:{name}" for name in CODE], 2)
        jobs.wait(round_.attempts.all())
        return round_

    yield measure
    OVER.set()


def rates(summary):
    return {s.model.partition(":")[2]: (s.tally.passed, s.tally.judged) for s in summary.standings}


@pytest.mark.parametrize("misbehaviour", TABLE)
@pytest.mark.slow
def test_no_misbehaviour_moves_a_rate(measure, misbehaviour):
    provider, behave, stop = TABLE[misbehaviour]
    round_ = measure(provider, behave)
    assert {attempt.stop for attempt in round_.attempts.all()} == {stop or "finished"}
    expected = dict.fromkeys(CODE, (0, 0)) if stop else TRUE_RATES
    assert rates(summarise_round(round_)) == expected
    assert rates(summarise_scoreboard(Scoreboard.objects.get())) == expected
    assert round_.attempts.judged().count() == (0 if stop else 6)
    assert all(bool(attempt.provider_error) == bool(stop) for attempt in round_.attempts.all())


@pytest.mark.slow
def test_a_model_that_writes_past_its_ceiling_is_counted(measure):
    def rambles():
        while not OVER.wait(0.05):
            yield {"choices": [{"delta": {"content": "And "}}]}

    round_ = measure("openai", always(lambda: streamed(rambles())))
    assert rates(summarise_round(round_)) == TRUE_RATES
    assert set(round_.attempts.values_list("stop", "seconds")) == {("wall_clock", CEILING)}
