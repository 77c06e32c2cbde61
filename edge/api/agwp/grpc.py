"""AGWP over gRPC: an ASGI app beside Quart, which cannot send trailers."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

import trio

from edge.access.admission import Need
from edge.api.agwp import grpc_framing as framing
from edge.api.agwp.caller import Caller, need_of
from edge.api.agwp.dispatch import take_key, within
from edge.api.agwp.envelope import ERRORS, error_info
from edge.api.agwp.event_encodings import as_grpc
from edge.api.authorization import for_repositories, token_in
from edge.api.decoding import body_pieces
from edge.api.exchange import CLIENT_LEFT, Message, Receive, Send, exchange_of
from edge.api.responses import as_refusal
from edge.api.services import Services
from edge.common.agwp.methods import METHODS, Method
from edge.core.errors import Code, Refusal
from edge.repos.limits import MAX_CHUNK_BYTES, MAX_REQUEST_BYTES, invalid

_BY_PATH = {method.grpc_path: method for method in METHODS.values()}
_HEADERS = [(b"content-type", b"application/grpc"), (b"grpc-accept-encoding", b"gzip,deflate")]
# Room for all but a chunk's data, and for all that a caller with no credential has to say.
_SMALL_MESSAGE_BYTES = 16 * 1024


async def serve_grpc(services: Services, scope: Message, receive: Receive, send: Send) -> None:
    await _Call(services, scope, receive, send).answer()


class _Call:
    def __init__(self, services: Services, scope: Message, receive: Receive, send: Send) -> None:
        self._services = services
        self._scope = scope
        self._receive = receive
        self._send = send
        self._exchange = exchange_of(scope)
        self._metadata: dict[bytes, bytes] = dict(scope["headers"])
        self._has_begun = False

    async def answer(self) -> None:
        status, trailers = 200, framing.OK
        try:
            await self._run(self._method())
        except Exception as failure:
            refusal = as_refusal(failure, self._exchange.id)
            self._exchange.refusal = refusal.code.name
            error = error_info(refusal, self._exchange.shown_id)
            status, trailers = ERRORS[error.code].http, framing.error_trailers(error)
        if not self._has_begun:
            await self._begin(trailers)
        await self._send({"type": "http.response.body"})
        self._exchange.status = status  # the log has HTTP's status, since gRPC's is always 200
        await self._send({"type": "http.response.trailers", "headers": trailers})

    def _method(self) -> Method:
        method = _BY_PATH.get(self._scope["path"])
        if not method or self._scope["method"] != "POST":
            raise Refusal(Code.unimplemented, "There is no such gRPC method in agwp.v1.")
        self._exchange.rule = method.grpc_path
        if self._metadata.get(b"te") != b"trailers":
            raise invalid("gRPC needs `te: trailers`. A proxy may have removed it.")
        return method

    async def _run(self, method: Method) -> None:
        caller = await self._admit(method)
        timeout_ms = framing.timeout_ms(self._metadata.get(b"grpc-timeout"))
        async with aclosing(self._requests(method)) as requests:
            if (request := await anext(requests, None)) is None:
                raise invalid("The call has no request message.")
            if not method.streams_requests and await anext(requests, None) is not None:
                raise invalid("This operation takes one request message.")
            caller.enter(getattr(request, "repo", ""))
            if method.streams_requests:
                upload = partial(caller.upload, _to_one_repo(request, requests))
                return await self._write(framing.framed(await within(timeout_ms, upload)))
        if method.streams_responses:
            stream = partial(self._events if method.is_feed else self._download, caller, request)
            return await self._while_connected(partial(within, timeout_ms, stream))
        take_key(method, request, self._metadata.get(b"idempotency-key", b"").decode("latin-1"))
        return await self._while_connected(partial(self._unary, caller, request, timeout_ms))

    async def _admit(self, method: Method) -> Caller:
        access, need = self._services.access, need_of(method)
        authorization = self._metadata.get(b"authorization", b"").decode("latin-1")
        presented = for_repositories(token_in(authorization), need)
        if need is not Need.NOTHING:
            presented = await access.vouch(presented)
        admission = access.gate.admit(need, presented)
        if need is not Need.NOTHING:
            self._services.count_agwp_call(admission.principal.credential)
        run = self._metadata.get(b"ag-run", b"").decode("latin-1")
        return Caller(self._services, method, presented, admission, run)

    def _requests(self, method: Method) -> AsyncGenerator[Any, None]:
        most_bytes = _SMALL_MESSAGE_BYTES if method.is_open else MAX_REQUEST_BYTES
        if method.streams_requests:
            most_bytes = MAX_CHUNK_BYTES + _SMALL_MESSAGE_BYTES
        pieces = body_pieces(self._receive, self._services.settings.server.request_timeout_seconds)
        return framing.read_messages(pieces, method.request, most_bytes)

    async def _unary(self, caller: Caller, request: Any, timeout_ms: int | None) -> None:
        await self._write(framing.framed(await caller.call(request, timeout_ms)))

    async def _download(self, caller: Caller, request: Any) -> None:
        async with aclosing(caller.download(request)) as chunks:
            async for chunk in chunks:
                await self._write(framing.framed(chunk))

    async def _events(self, caller: Caller, request: Any) -> None:
        subscription = caller.subscribe(request, self._exchange)
        await self._begin([])
        while True:
            await self._write(await subscription.receive(as_grpc))

    async def _while_connected(self, work: Callable[[], Awaitable[None]]) -> None:
        """A client that cancels a call keeps its connection, so nothing else would stop `work`."""

        async def cut_off_on_reset() -> None:
            await self._receive()
            self._exchange.cutoff.cancel()

        failure = None
        async with trio.open_nursery() as nursery:
            nursery.start_soon(cut_off_on_reset)
            try:
                await work()
            except Exception as error:
                failure = error  # the nursery would wrap it in a group
            nursery.cancel_scope.cancel()
        if failure:
            raise failure

    async def _write(self, messages: bytes) -> None:
        if not self._has_begun:
            await self._begin([])
        await self._send({"type": "http.response.body", "body": messages, "more_body": True})

    async def _begin(self, trailers: framing.Headers) -> None:
        """With `trailers`, the call ends in this one frame, which lets a client retry it."""
        self._has_begun = True
        start = {"status": 200, "headers": _HEADERS + trailers, "trailers": True}
        await self._send({"type": "http.response.start", **start})
        self._exchange.status = CLIENT_LEFT  # until the trailers


async def _to_one_repo(first: Any, rest: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
    yield first
    async for request in rest:
        if request.repo not in ("", first.repo):
            raise invalid("repo: one upload goes to one repository.")
        yield request
