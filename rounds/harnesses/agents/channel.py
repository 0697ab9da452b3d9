"""The socket that a sandboxed agent speaks HTTP to. It holds no key, and decides nothing."""

import json
import select
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from assay.results import Json
from rounds.providers.fields import parse

LARGEST_REQUEST = 32 * 2**20
MOST_CONNECTIONS = 32
READ_SECONDS = 60


@dataclass
class Exchange:
    """One request, and the bytes of its answer. Answering never waits for the agent to read.

    If the agent hung up before the answer began, all of that is kept in `unheard`.
    """

    path: str
    body: Json
    size: int
    betas: str = ""
    has_hung_up: Callable[[], bool] = lambda: False
    has_begun: bool = False
    unheard: list[bytes] = field(default_factory=list)
    pieces: SimpleQueue[bytes] = field(default_factory=SimpleQueue)

    def stream(self, events: bytes) -> None:
        """Send on some events of a streamed reply."""
        self._write(200, "text/event-stream", events)

    def answer(self, body: Json, status: int = 200) -> None:
        """End the answer, with `body` unless it was streamed."""
        if not self.has_begun:
            self._write(status, "application/json", json.dumps(body).encode())
        self._put(b"0\r\n\r\n")
        self.pieces.put(b"")

    def answer_as(self, earlier: "Exchange") -> None:
        """Give the whole answer that `earlier` did not stay for."""
        self._put(b"".join(earlier.unheard))
        self.pieces.put(b"")

    def refuse(self, status: int, why: str) -> None:
        """Answer with an error that every API's clients can read, or break a stream off."""
        if self.has_begun:
            self.pieces.put(b"")
        else:
            error = {"type": "invalid_request_error", "code": status, "message": why}
            self.answer({"type": "error", "error": error}, status)

    def _write(self, status: int, kind: str, data: bytes) -> None:
        head = (
            f"HTTP/1.1 {status} {'OK' if status == 200 else 'Refused'}\r\nContent-Type: {kind}\r\n"
            "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
        )
        self._put(b"%b%x\r\n%b\r\n" % (head.encode() * (not self.has_begun), len(data), data))

    def _put(self, piece: bytes) -> None:
        if self.unheard or (not self.has_begun and self.has_hung_up()):
            self.unheard.append(piece)
        else:
            self.pieces.put(piece)
        self.has_begun = True


Inbox = SimpleQueue[Exchange | None]


@contextmanager
def listen(address: Path) -> Iterator[Inbox]:
    """Serve a socket at `address`, in a folder that is private, and give its requests in turn."""
    with _Server(address) as server:
        address.chmod(0o666)  # The sandbox may run as another user.
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.inbox
        finally:
            server.shutdown()
            with server.lock:
                server.is_closed = True
                for exchange in server.waiting.values():
                    exchange.pieces.put(b"")


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, address: Path) -> None:
        super().__init__(str(address), _Handler)
        self.inbox: Inbox = SimpleQueue()
        self.places = threading.Semaphore(MOST_CONNECTIONS)
        self.lock, self.is_closed = threading.Lock(), False
        self.waiting: dict[int, Exchange] = {}

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self.places.acquire(blocking=False)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = READ_SECONDS

    def handle(self) -> None:
        try:
            with suppress(OSError):  # The agent hung up, or was stopped.
                self.handle_one_request()
        finally:
            with self.server.lock:
                self.server.waiting.pop(id(self), None)
            self.server.places.release()

    def do_GET(self) -> None:
        self.send_error(404)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 12 or int(length) > LARGEST_REQUEST:
            self.send_error(413 if length else 411)
            return
        body = parse(self.rfile.read(int(length)).decode(errors="replace"))
        betas = self.headers.get("anthropic-beta", "")
        exchange = Exchange(self.path, body, int(length), betas, self._is_gone)
        with self.server.lock:
            if self.server.is_closed:
                return
            self.server.waiting[id(self)] = exchange
        self.server.inbox.put(exchange)
        with suppress(OSError):
            while piece := exchange.pieces.get():
                self.wfile.write(piece)

    def _is_gone(self) -> bool:
        if self.connection.fileno() < 0:
            return True
        poller = select.poll()
        poller.register(self.connection, select.POLLRDHUP)
        return bool(poller.poll(0))

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: a log would tell which agent is at work."""
