"""How many requests go to a provider at once, and over how many connections."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rounds.providers import RateLimited, Request, complete, lanes, parse_model, width
from rounds.providers.scripted import Raw, in_order

HELLO = [{"role": "user", "content": "Hello"}]


class Counting:
    """A model that takes a moment, and whose provider refuses more than `limit` at once."""

    def __init__(self, limit=999, seconds=0.03):
        self.limit, self.seconds, self.lock = limit, seconds, threading.Lock()
        self.now = self.peak = self.refused = 0

    def __call__(self, asked):
        with self.lock:
            if self.now >= self.limit:
                self.refused += 1
                return Raw({}, 429, {"Retry-After": "0.01"})
            self.now += 1
            self.peak = max(self.peak, self.now)
        time.sleep(self.seconds)
        with self.lock:
            self.now -= 1
        return "Hi"


def ask_many(model, n, **options):
    with ThreadPoolExecutor(n) as pool:
        request = Request(parse_model(model), HELLO)
        return list(pool.map(lambda _: complete(request, **options), range(n)))


@pytest.mark.parametrize("provider", ["ollama", "llama", "vllm", "studio"])
def test_a_local_server_gets_one_at_a_time_on_one_connection(endpoint, monkeypatch, provider):
    monkeypatch.setenv("STUDIO_BASE_URL", endpoint.url)
    endpoint.models["m"] = server = Counting()
    ask_many(f"{provider}:m", 6)
    assert (server.peak, endpoint.connections) == (1, 1)


def test_the_user_can_fix_the_width(endpoint, monkeypatch):
    monkeypatch.setenv("VLLM_CONCURRENCY", "3")
    together = threading.Barrier(3, timeout=60)
    endpoint.models["m"] = lambda asked: str(together.wait())
    ask_many("vllm:m", 9)
    assert width(parse_model("vllm:m")) == 3


def test_a_hosted_provider_gets_more_until_a_limit_is_met(endpoint):
    model = parse_model("openai:m")
    endpoint.models["m"] = Counting()
    assert width(model) == lanes.FIRST_WIDTH
    ask_many("openai:m", 30)
    assert width(model) == lanes.WIDEST
    endpoint.models["m"] = limited = Counting(limit=2, seconds=0.1)
    assert len(ask_many("openai:m", 20)) == 20
    assert limited.refused and width(model) <= 6
    assert width(parse_model("openai:other")) == lanes.FIRST_WIDTH


def test_a_provider_that_refuses_all_is_given_up_on_for_all(endpoint, monkeypatch):
    monkeypatch.setattr("rounds.providers.client.PATIENCE_SECONDS", 0.3)
    endpoint.models["m"] = lambda asked: Raw({}, 429, {"Retry-After": "0.1"})
    with pytest.raises(RateLimited):
        ask_many("openai:m", 1)
    before = len(endpoint.requests)
    with pytest.raises(RateLimited):
        ask_many("openai:m", 1)
    assert len(endpoint.requests) == before + 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_wait_can_be_given_up(endpoint, status):
    endpoint.models["m"] = in_order(Raw({}, status, {"Retry-After": "100"}), "Hi")
    with pytest.raises(ZeroDivisionError):
        ask_many("openai:m", 1, while_waiting=lambda: 1 / 0)
    assert len(endpoint.requests) == 1


def test_plain_replies_that_run_side_by_side_each_keep_their_time(endpoint):
    endpoint.models["m"] = Counting(seconds=0.3)
    assert all(reply.seconds >= 0.25 for reply in ask_many("openai:m", 4))
