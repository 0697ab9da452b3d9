"""One HTTP POST that ends by its deadline, whatever the other side does."""

import ssl
import threading
import time
from concurrent.futures import Future
from functools import cache
from typing import Any

import httpx2

from rounds.providers.catalogue import Endpoint
from rounds.providers.errors import DeadlinePassed, Rejected, Unavailable
from rounds.providers.keys import without_key
from rounds.providers.receipts import Receipt
from rounds.providers.responses import Response

CONNECT_SECONDS = 10
LARGEST_RESPONSE = 16 * 2**20
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def post(endpoint: Endpoint, body: dict[str, Any], deadline: float) -> Response:
    """Socket time-outs restart with every byte, so the exchange runs in a thread we can leave."""
    answer: Future[Response] = Future()

    def exchange() -> None:
        try:
            answer.set_result(_exchange(endpoint, body, deadline))
        except Exception as error:  # noqa: BLE001 (raised again in the waiting thread)
            answer.set_exception(error)

    threading.Thread(target=exchange, name="model call", daemon=True).start()
    try:
        return answer.result(timeout=deadline - time.monotonic())
    except (TimeoutError, httpx2.ReadTimeout, httpx2.WriteTimeout):
        raise DeadlinePassed("The provider did not answer in time.", receipt=Receipt()) from None
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise Unavailable(f"Could not connect to the provider: {error}") from None
    except httpx2.InvalidURL:
        raise Rejected("The provider's base URL is not a valid address.") from None
    except httpx2.HTTPError as error:
        cause = without_key(str(error), endpoint.key)
        raise Unavailable(f"The connection broke: {cause}", receipt=Receipt()) from None


def _exchange(endpoint: Endpoint, body: dict[str, Any], deadline: float) -> Response:
    url = httpx2.URL(endpoint.url)
    left = max(deadline - time.monotonic(), 0.001)
    # A gateway's cache would turn repeats into copies of one answer.
    headers = {"Cache-Control": "no-cache, no-store", **endpoint.headers}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    client = httpx2.Client(
        timeout=httpx2.Timeout(left, connect=min(left, CONNECT_SECONDS)),
        verify=_certificates(),
        trust_env=url.host not in LOOPBACK,  # A proxy cannot reach this machine's loopback.
    )
    received = bytearray()
    with client, client.stream("POST", url, json=body, headers=headers) as response:
        for chunk in response.iter_bytes():
            received += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            if len(received) > LARGEST_RESPONSE:
                raise Rejected("The provider's answer is over 16 MB.", receipt=Receipt())
    text = without_key(received.decode(errors="replace"), endpoint.key)
    return Response(response.status_code, response.headers, text)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
