"""HTTP to a provider, over connections that stay open. It ends whatever the other side does."""

import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from time import monotonic
from typing import Any

import httpx2

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.clock import LONGEST_GAP, Clock
from rounds.providers.dialects import DECODERS, Stream
from rounds.providers.errors import ProviderError, Rejected, Silent, Unavailable
from rounds.providers.fields import parse, storable
from rounds.providers.keys import without_key
from rounds.providers.receipts import Receipt

CONNECT_SECONDS = 10
IDLE_SECONDS = 30
MOST_IDLE = 128
LONGEST_EXCHANGE = 3600
WATCH_SECONDS = 0.1
LARGEST_RESPONSE = 16 * 2**20
#: Each token of a stream comes in an envelope of a few hundred bytes.
LARGEST_STREAM = 128 * 2**20
LOOPBACK = ("localhost", "127.0.0.1", "::1")

Relay = Callable[[bytes], None]


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: Json


class Connection:
    """A client with one socket, which another thread can shut to stop the server's work."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.client = httpx2.Client(
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=1, keepalive_expiry=IDLE_SECONDS),
            verify=_certificates(),
            trust_env=endpoint.host not in LOOPBACK,  # A proxy cannot reach our loopback.
        )
        self.is_shut = False
        self._socket: socket.socket | None = None

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self.is_shut:
                self.shut()

    def shut(self) -> None:
        self.is_shut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


class _Idle:
    """Connections between requests, the latest last. Stale ones are closed on the way."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: list[tuple[float, str, Connection]] = []

    def take(self, endpoint: Endpoint) -> Connection:
        with self._lock:
            while self._kept and (
                len(self._kept) > MOST_IDLE or monotonic() - self._kept[0][0] > IDLE_SECONDS
            ):
                self._kept.pop(0)[2].client.close()
            for at in reversed(range(len(self._kept))):
                if self._kept[at][1] == endpoint.base_url:
                    return self._kept.pop(at)[2]
        return Connection(endpoint)

    def keep(self, endpoint: Endpoint, connection: Connection) -> None:
        connection.client.cookies.clear()
        with self._lock:
            self._kept.append((monotonic(), endpoint.base_url, connection))


_idle = _Idle()


def exchange(
    endpoint: Endpoint, path: str, body: Json | None, clock: Clock, relay: Relay | None = None
) -> Response:
    """POST `body`, or GET if it is None. A streamed reply comes back as if it had been plain.

    `relay` is given a stream's events as they come, from the first that shows the model at work.
    Socket time-outs restart with every keep-alive byte, so a thread reads while this one watches.
    """
    connection = _idle.take(endpoint)
    reader = _Reader(connection, endpoint, clock, relay)
    clock.start()
    answer = _in_thread(lambda: reader.read(path, body))
    try:
        while not wait([answer], WATCH_SECONDS).done:
            if reader.stream.has_ended and clock.silent_for > 5 * LONGEST_GAP:
                return reader.streamed()  # The reply is whole, but the server keeps the line open.
            if clock.silent_for > clock.silence:
                cause = f"The provider went silent for {clock.silence:g} s."
                raise Silent(cause, receipt=Receipt())
            if monotonic() - clock.sent > LONGEST_EXCHANGE + clock.allowed:
                raise Silent("The provider kept the request waiting an hour.", receipt=Receipt())
        return answer.result()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        if reader.stream.has_ended:
            return reader.streamed()
        raise _broken(error, endpoint) from None
    finally:
        if answer.done() and not answer.exception():
            _idle.keep(endpoint, connection)
        else:
            connection.shut()
            answer.add_done_callback(lambda _: connection.client.close())


class _Reader:
    def __init__(
        self, connection: Connection, endpoint: Endpoint, clock: Clock, relay: Relay | None
    ) -> None:
        self.relay, self.held, self.is_at_work = relay, bytearray(), False
        self.connection, self.endpoint, self.clock = connection, endpoint, clock
        self.dialect = DECODERS[endpoint.api]
        self.stream: Stream = self.dialect.stream()

    def read(self, path: str, body: Json | None) -> Response:
        headers = {
            # A gateway's cache would turn repeats into copies of one answer.
            "Cache-Control": "no-cache, no-store",
            **self.dialect.headers(self.endpoint.key),
            **self.endpoint.headers,
        }
        with self.connection.client.stream(
            "GET" if body is None else "POST",
            self.endpoint.base_url + path,
            json=body,
            headers=headers,
            extensions={"trace": self.connection.trace},
        ) as response:
            is_stream = "text/event-stream" in response.headers.get("content-type", "").lower()
            if is_stream and response.status_code == 200:
                return self._events(response)
            received = bytearray()
            for chunk in response.iter_bytes():
                received += chunk
                _limit(len(received), LARGEST_RESPONSE)
        found = parse(received.decode(errors="replace"))
        return Response(response.status_code, response.headers, self._safe(found))

    def _events(self, response: httpx2.Response) -> Response:
        size, is_done = 0, False
        for event in httpx2.EventSource(response, max_event_size=LARGEST_RESPONSE):
            size += len(event.data)
            _limit(size, LARGEST_STREAM)
            is_done |= event.data.strip() == "[DONE]"
            was_thinking = self.stream.is_thinking
            if self.stream.add(parse(event.data)):
                self.clock.hear(was_thinking=was_thinking)
                self.is_at_work = True
            if self.relay:
                self._pass_on(self.relay, event.event, event.data)
        if not (self.stream.has_ended or is_done):
            raise Unavailable("The reply broke off before its end.", receipt=Receipt())
        return self.streamed()

    def _pass_on(self, relay: Relay, name: str, data: str) -> None:
        """The opening events wait, so that a failure among them can be tried again unseen."""
        lines = [f"event: {name}"] if name and name != "message" else []
        lines += [f"data: {line}" for line in data.split("\n")]
        self.held += without_key("\n".join(lines) + "\n\n", self.endpoint.key).encode()
        if self.is_at_work or (self.stream.has_ended and not self.stream.body().get("error")):
            relay(bytes(self.held))
            self.held.clear()

    def streamed(self) -> Response:
        return Response(200, {}, self._safe(self.stream.body()))

    def _safe(self, body: Json) -> Json:
        try:
            return storable(body, lambda text: without_key(text, self.endpoint.key))
        except RecursionError:
            return {}


def _in_thread(read: Callable[[], Response]) -> Future[Response]:
    answer: Future[Response] = Future()

    def run() -> None:
        try:
            answer.set_result(read())
        except Exception as error:  # noqa: BLE001 (raised again in the waiting thread)
            answer.set_exception(error)

    threading.Thread(target=run, name="model call", daemon=True).start()
    return answer


def _limit(size: int, largest: int) -> None:
    if size > largest:
        raise Rejected(
            f"The provider's answer is over {largest >> 20} MB.",
            advice="Lower the token ceiling.",
            receipt=Receipt(),
        )


def _broken(error: Exception, endpoint: Endpoint) -> ProviderError:
    cause, address = without_key(str(error), endpoint.key), endpoint.provider.variable("BASE_URL")
    if isinstance(error, httpx2.InvalidURL):
        return Rejected("The provider's address is not valid.", advice=f"Correct {address}.")
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        own_server = f"Start the server, or correct {address}."
        advice = "Check this machine's network." if endpoint.is_hosted else own_server
        return Unavailable(f"Could not connect to the provider: {cause}", advice=advice)
    return Unavailable(f"The connection broke: {cause}", receipt=Receipt())


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
