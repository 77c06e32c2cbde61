"""What surrounds every request: its id, common headers, clean-up, log line and span."""

import logging
import re
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any, cast

import trio

from edge.api.proxies import Client, Proxies
from edge.api.traces import Answered, Tracer, parent_in
from edge.core.origin import ORIGIN
from edge.core.tallies import Tallies

log = logging.getLogger("signalbox.requests")

V1 = "/api/v1"
AGWP = "/v1"

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
AsgiApp = Callable[[Message, Receive, Send], Awaitable[None]]

# The ASGI extension through which the server lets a WebSocket send frames already encoded.
SEND_ENCODED = "signalbox.send_encoded"

_CORS = (
    (b"access-control-allow-origin", b"*"),
    (
        b"access-control-expose-headers",
        b"x-request-id, retry-after, ratelimit-limit, ratelimit-remaining, ratelimit-reset, "
        b"idempotent-replayed",
    ),
)
_RESPONSE_STARTS = ("http.response.start", "websocket.accept", "websocket.http.response.start")
_ECHOED = re.compile(rb"[\w.:-]{1,128}")
_GRPC_TYPES = (b"application/grpc", b"application/grpc+proto")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
# nginx's status for a client that left before the answer.
CLIENT_LEFT = 499


def new_request_id() -> str:
    return secrets.token_hex(12)


def report(answered: Answered, wait_seconds: float, tallies: Tallies) -> None:
    """`wait_seconds` is until the answer began, since a stream's whole life is no latency."""
    tallies.requests[answered.method, answered.route, answered.status].add(wait_seconds)
    if answered.code:
        tallies.refusals[answered.code] += 1
    log.info(answered)


class Exchange:
    """One request and its response."""

    __slots__ = (
        "agwp",
        "cleanups",
        "client",
        "closers",
        "cutoff",
        "grpc",
        "headers",
        "id",
        "receive",
        "refusal",
        "rule",
        "shown_id",
        "status",
        "versioned",
    )

    def __init__(self, scope: Mapping[str, Any], receive: Receive, client: Client) -> None:
        self.id = new_request_id()
        self.client = client
        self.receive = receive
        self.versioned: bool = f"{scope['path']}/".startswith(f"{V1}/")
        self.grpc = _is_grpc(scope)
        self.agwp: bool = self.grpc or f"{scope['path']}/".startswith(f"{AGWP}/")
        self.rule = "-"
        self.status = CLIENT_LEFT
        self.refusal = ""  # its code in the catalogue
        # AGWP echoes a caller's id. The log keeps the server's own, since it holds no header.
        self.shown_id = self.id
        if self.agwp:
            sent = dict(scope["headers"])
            if echoed := _ECHOED.fullmatch(sent.get(b"x-request-id", b"")):
                self.shown_id = echoed[0].decode()
        # Sent with the response, whether it is an answer or an error.
        self.headers = [
            (b"x-request-id", self.shown_id.encode()),
            *(_CORS if self.versioned else ()),
        ]
        self.cutoff = trio.CancelScope()
        self.cleanups: list[Callable[[], None]] = []
        self.closers: list[Callable[[], Awaitable[object]]] = []

    async def finish(self) -> None:
        for cleanup in self.cleanups:
            cleanup()
        for close in self.closers:
            with trio.CancelScope(shield=True):
                await close()


def _is_grpc(scope: Mapping[str, Any]) -> bool:
    is_http2 = scope["type"] == "http" and scope["http_version"] == "2"
    return is_http2 and dict(scope["headers"]).get(b"content-type") in _GRPC_TYPES


def exchange_of(scope: Mapping[str, Any]) -> Exchange:
    return cast(Exchange, scope["state"]["exchange"])


def with_exchanges(
    app: AsgiApp, proxies: Proxies, tallies: Tallies, tracer: Tracer | None
) -> AsgiApp:
    async def handle(scope: Message, receive: Receive, send: Send) -> None:
        exchange = scope["state"]["exchange"] = Exchange(scope, receive, proxies.client_of(scope))
        started, began_answering = time.perf_counter(), 0.0
        parent, remote = parent_in(scope["headers"]), exchange.client.address
        trace_id, end_span = parent.trace_id if parent else "", None
        if tracer:
            trace_id, end_span = tracer.begin(parent)
        ORIGIN.set((exchange.id, remote, trace_id))

        def send_with_headers(message: Message) -> Awaitable[None]:
            nonlocal began_answering
            if message["type"] in _RESPONSE_STARTS:
                began_answering = time.perf_counter()
                exchange.status = message.get("status", 101)
                message["headers"] = [*message["headers"], *exchange.headers]
            return send(message)

        try:
            with exchange.cutoff:
                await app(scope, receive, send_with_headers)
        finally:
            await exchange.finish()
            method, ended = scope.get("method", "GET"), time.perf_counter()
            answered = Answered(
                exchange.id,
                method if method in _METHODS else "-",
                exchange.rule,
                exchange.status,
                exchange.refusal,
                ended - started,
                remote,
                trace_id,
            )
            report(answered, (began_answering or ended) - started, tallies)
            if end_span:
                end_span(answered)

    return handle
