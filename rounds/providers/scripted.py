"""An OpenAI-compatible endpoint on loopback, whose models are Python functions.

The demo, the benchmarks and the tests all go through it, and so through the real client.
"""

import json
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from rounds.providers.replies import BYTES_PER_TOKEN

REMEMBERED_REQUESTS = 10_000
IDLE_SECONDS = 60


@dataclass(frozen=True)
class Asked:
    """One request, as the endpoint received it. Header names are in lower case."""

    body: dict[str, Any]
    headers: Mapping[str, str]
    path: str

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body["messages"]

    @property
    def text(self) -> str:
        """All that the conversation says so far."""
        return "\n\n".join(message.get("content") or "" for message in self.messages)

    @property
    def turn(self) -> int:
        """How many replies the model has given before this one."""
        return sum(message["role"] == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Say:
    """A well-formed completion. Unless `usage` is given, four bytes count as a token."""

    text: str | None = None
    calls: Iterable[dict[str, Any]] = ()
    finish_reason: str = ""
    usage: dict[str, Any] | None = None
    cost: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    def completion(self, asked: Asked) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text, **self.extra}
        if calls := list(self.calls):
            message["tool_calls"] = calls
        written = (self.text or "") + "".join(str(c["function"]["arguments"]) for c in calls)
        read, wrote = (-(-len(text) // BYTES_PER_TOKEN) for text in (asked.text, written))
        counted = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote}
        priced = {} if self.cost is None else {"cost": self.cost}
        finish_reason = self.finish_reason or ("tool_calls" if calls else "stop")
        return {
            "id": f"chatcmpl-{secrets.token_hex(8)}",
            "object": "chat.completion",
            "created": 0,
            "model": asked.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
            "usage": (counted if self.usage is None else self.usage) | priced,
        }


@dataclass(frozen=True)
class Raw:
    """Any HTTP response: JSON, text, or an iterator of bytes sent as they come."""

    body: Any
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


Answer = str | Say | Raw
Script = Callable[[Asked], Answer]


def call(name: str, /, **arguments: Any) -> dict[str, Any]:
    """One tool call, for `Say(calls=...)`."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{secrets.token_hex(8)}", "type": "function", "function": function}


def turns(*answers: Answer) -> Script:
    """A model that gives these answers turn by turn in every conversation, then the last again."""
    return lambda asked: answers[min(asked.turn, len(answers) - 1)]


def in_order(*answers: Answer) -> Script:
    """A model that gives these answers request by request, then the last again."""
    waiting = iter(answers)
    return lambda asked: next(waiting, answers[-1])


def writes(
    files: Mapping[str, str], *, summary: str = "Done.", cost: float | None = None
) -> Script:
    """A model that writes these files in its first turn and calls `done` in its second."""
    written = [call("write_file", path=path, content=content) for path, content in files.items()]
    done = [call("done", summary=summary)]
    return turns(Say(calls=written, cost=cost), Say(calls=done, cost=cost))


class ScriptedEndpoint:
    """Serves `models` on a free loopback port. Scripts may be added while it runs."""

    def __init__(self, models: Mapping[str, Script] | None = None) -> None:
        self.models = dict(models or {})
        self.requests: deque[Asked] = deque(maxlen=REMEMBERED_REQUESTS)
        self.connections = 0
        self.closed = threading.Event()  # A script that should hang waits on this.
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def environment(self, provider: str = "openai") -> dict[str, str]:
        """The variables that send `provider:name` here."""
        prefix = provider.upper()
        return {f"{prefix}_BASE_URL": self.url, f"{prefix}_API_KEY": "scripted-endpoint-key"}

    def answer(self, asked: Asked) -> Raw:
        self.requests.append(asked)
        if (script := self.models.get(asked.model)) is None:
            return Raw({"error": {"message": f"The model {asked.model} does not exist."}}, 404)
        answer = script(asked)
        if isinstance(answer, Raw):
            return answer
        return Raw((Say(answer) if isinstance(answer, str) else answer).completion(asked))

    def close(self) -> None:
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, endpoint: ScriptedEndpoint) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = endpoint


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS

    def setup(self) -> None:
        super().setup()
        self.server.endpoint.connections += 1

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client gave up and hung up.
            super().handle()

    def do_GET(self) -> None:
        listed = [{"id": name, "object": "model"} for name in self.server.endpoint.models]
        is_list = self.path.partition("?")[0].endswith("/models")
        self._send(Raw({"object": "list", "data": listed}) if is_list else Raw({}, 404))

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        if self.server.endpoint.closed.is_set():
            self.close_connection = True
        else:
            self._send(self.server.endpoint.answer(Asked(body, headers, self.path)))

    def _send(self, answer: Raw) -> None:
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        is_whole = isinstance(body, str) and "Content-Length" not in answer.headers
        chunks = [body.encode()] if isinstance(body, str) else body
        framing = {"Content-Length": str(len(chunks[0]))} if is_whole else {"Connection": "close"}
        self.send_response(answer.status)
        for name, value in {
            "Content-Type": "application/json",
            **framing,
            **answer.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: a log of requests would tell the order in which models finish."""
