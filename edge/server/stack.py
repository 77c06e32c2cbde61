"""Everything that depends on Hypercorn's internals, and the remedies for its faults.

`docs/architecture.md` lists the faults, and `tests/server/test_stack.py` shows each on a socket.
"""

import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import h2.errors
import h2.events
import h2.exceptions
import h2.settings
import h2.stream
import h11
import hypercorn.protocol
import trio
from hypercorn.config import Config
from hypercorn.events import Closed, Event, RawData, Updated
from hypercorn.protocol import ProtocolWrapper, events
from hypercorn.protocol.h2 import BUFFER_HIGH_WATER, H2Protocol
from hypercorn.protocol.h11 import H2ProtocolAssumedError, H11Protocol, H11WSConnection
from hypercorn.protocol.ws_stream import WSStream
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import ConnectionState
from wsproto.connection import ConnectionState as WebSocketState

from edge.api.exchange import SEND_ENCODED, AsgiApp, Message, new_request_id, report
from edge.api.responses import error_body
from edge.api.traces import Answered
from edge.core.errors import Code, Refusal
from edge.core.tallies import Tallies
from edge.server.wires import Wire

MAX_HEADER_BYTES = 64 * 1024
# A reader that takes nothing for this long has stalled.
STALL_SECONDS = 60
# Streams are read-only, so a client has nothing long to say.
_MAX_WEBSOCKET_MESSAGE = 64 * 1024
# HTTP/2's own 64 KiB would allow an upload only that much in each round trip. What is on its way
# waits in the socket, which is not read while a handler is behind.
_UPLOAD_WINDOW_BYTES = 2**20
_UPLOAD_FRAME_BYTES = 64 * 1024
_UPLOAD_SETTINGS: dict[h2.settings.SettingCodes | int, int] = {
    h2.settings.SettingCodes.INITIAL_WINDOW_SIZE: _UPLOAD_WINDOW_BYTES,
    h2.settings.SettingCodes.MAX_FRAME_SIZE: _UPLOAD_FRAME_BYTES,
}

Headers = list[tuple[bytes, bytes]]

_TARGET = re.compile(rb"(https?://[\w.:-]+)?/[\x21-\x7e]*")
_TOKEN_HEADERS = (b"connection", b"sec-websocket-")
_EVENT_STREAM = (b"content-type", b"text/event-stream")
_PROTOCOL_ERRORS = {
    408: Refusal(Code.request_timeout, "The request's headers took too long to arrive."),
    431: Refusal(Code.too_large, f"The URL and headers are over {MAX_HEADER_BYTES // 1024} KiB."),
}
_MALFORMED = Refusal(
    Code.invalid_request,
    "This is not a valid HTTP request or WebSocket handshake. A URL must be percent-encoded.",
)


class _Context(WorkerContext):
    """The one thing of ours that Hypercorn hands to each of its protocols and streams."""

    def __init__(self, tallies: Tallies) -> None:
        super().__init__(max_requests=None)
        self.tallies = tallies


def _refusal_parts(status: int, refuser: H11Protocol | WSStream) -> tuple[int, Headers, bytes]:
    """Hypercorn's own refusals have no body, no request id and no log line."""
    refusal, request_id = _PROTOCOL_ERRORS.get(status, _MALFORMED), new_request_id()
    code, remote = refusal.code, (refuser.client or "-")[0]
    answered = Answered(request_id, "-", "-", code.status, code.name, 0, remote)
    report(answered, 0, cast(_Context, refuser.context).tallies)
    body = error_body(refusal, request_id)
    headers = [
        (b"content-type", b"application/json"),
        (b"content-length", b"%d" % len(body)),
        (b"x-request-id", request_id.encode()),
    ]
    return refusal.code.status, headers, body


def _is_well_formed(target: bytes, headers: Iterable[tuple[bytes, bytes]]) -> bool:
    """Hypercorn and Quart raise on the rest, before the app can answer."""
    return bool(_TARGET.fullmatch(target)) and all(
        value.isascii() for name, value in headers if name.startswith(_TOKEN_HEADERS)
    )


class _Http1(H11Protocol):
    async def stream_send(self, event: events.Event) -> None:
        if isinstance(event, events.Body) and isinstance(self.connection, H11WSConnection):
            # Framed in pieces, since joining them would copy a batch for each of its readers.
            framing = self.connection.h11_connection
            for piece in framing.send_with_data_passthrough(h11.Data(data=event.data)) or ():
                await self.send(RawData(piece))
            return None
        if not isinstance(event, events.Response) or event.status_code < 200:
            return await super().stream_send(event)
        is_endless = _EVENT_STREAM in event.headers
        # Hypercorn closes a connection whose request is unfinished, and does not say that it will.
        if is_endless or self.connection.their_state not in (h11.DONE, h11.MUST_CLOSE):
            event = replace(event, headers=[*event.headers, (b"connection", b"close")])
        await super().stream_send(event)
        if is_endless:
            # Stray bytes would pause reading until the response ends, hiding the client's close.
            self.connection = H11WSConnection(cast(h11.Connection, self.connection))
            await self.can_read.set()
        return None

    async def _check_protocol(self, event: h11.Request) -> None:
        # `Upgrade: h2c` is obsolete, and ignored. HTTP/2 with prior knowledge works.
        if event.method == b"PRI" and event.target == b"*":
            raise H2ProtocolAssumedError(
                b"PRI * HTTP/2.0\r\n\r\n" + self.connection.trailing_data[0]
            )

    async def _create_stream(self, request: h11.Request) -> None:
        if _is_well_formed(request.target, request.headers):
            await super()._create_stream(request)
        else:
            await self._send_error_response(400)
            await self.send(Closed())

    async def _send_error_response(self, status_code: int) -> None:
        status, headers, body = _refusal_parts(status_code, self)
        # First, so that a handler which is waiting for the body does not answer as well.
        await self._close_stream()
        headers.append((b"connection", b"close"))
        await self._send_h11_event(h11.Response(status_code=status, headers=headers))
        with suppress(h11.LocalProtocolError):  # the answer to HEAD has no body
            await self._send_h11_event(h11.Data(data=body))


class _WebSocket(WSStream):
    async def handle(self, event: events.Event) -> None:
        was_closed = self.closed
        await super().handle(event)
        if was_closed or isinstance(event, events.StreamClosed):
            return
        # After refusing a handshake or a message, Hypercorn waits for ever for the client to go.
        refused_message = (
            self.handshake.accepted and self.connection.state is not WebSocketState.OPEN
        )
        if self.closed or refused_message:
            self.closed = False
            await self.send(events.StreamClosed(stream_id=self.stream_id))

    async def send_encoded(self, frames: bytes) -> None:
        if not self.closed:
            await self.send(events.Data(stream_id=self.stream_id, data=frames))

    async def _accept(self, message: Any) -> None:
        self.handshake.extensions = None  # compression would make each reader's bytes different
        await super()._accept(message)

    async def _send_error_response(self, status_code: int) -> None:
        status, headers, body = _refusal_parts(status_code, self)
        await self.send(events.Response(self.stream_id, headers, status))
        await self.send(events.Body(self.stream_id, body))
        await self.send(events.EndBody(self.stream_id))


class _Http2(H2Protocol):
    async def initiate(self, headers: Any = None, settings: Any = None) -> None:
        decode = self.connection.decoder.decode

        def trimmed(block: bytes, raw: bool) -> list[Any]:
            """For a stray space, as in "Bearer " with an empty token, h2 ends the connection."""
            return [type(h)(h[0], h[1].strip(b" \t")) for h in decode(block, raw)]

        vars(self.connection.decoder).update(decode=trimmed)
        vars(self.connection).update(end_stream=self._end_stream_once)
        # A WebSocket over HTTP/2 loses its closing frame. Without the offer, browsers use HTTP/1.1.
        self.connection.local_settings.enable_connect_protocol = 0
        self.connection.local_settings.acknowledge()
        await super().initiate(headers, settings)
        self.connection.update_settings(_UPLOAD_SETTINGS)
        # h2 would refuse a long frame that comes in the same read as the settings' acknowledgement.
        self.connection.max_inbound_frame_size = _UPLOAD_FRAME_BYTES
        self.connection.increment_flow_control_window(_UPLOAD_WINDOW_BYTES)
        await self._flush()
        await self.send(Updated(idle=self.idle))  # or a silent connection is kept for ever

    def _end_stream_once(self, stream_id: int) -> None:
        """Hypercorn ends a stream again after its trailers. If the client is still sending, h2
        then resets the stream, and a gRPC client reports that in place of the error."""
        if not self._has_answered_early(stream_id):
            type(self.connection).end_stream(self.connection, stream_id)

    def _has_answered_early(self, stream_id: int) -> bool:
        stream = self.connection.streams.get(stream_id)
        state = stream and stream.state_machine.state
        return state is h2.stream.StreamState.HALF_CLOSED_LOCAL

    async def _handle_events(self, received: list[h2.events.Event]) -> None:
        for event in received:
            if isinstance(event, h2.events.DataReceived) and event.stream_id not in self.streams:
                # The rest of an upload that was answered early. Hypercorn raises KeyError.
                length = event.flow_controlled_length
                self.connection.acknowledge_received_data(length, event.stream_id)
            else:
                await super()._handle_events([event])
        await self._flush()
        await self.send(Updated(idle=self.idle))

    async def _create_stream(self, request: h2.events.RequestReceived) -> None:
        headers = request.headers
        if _is_well_formed(dict(headers).get(b":path", b""), headers):
            await super()._create_stream(request)
        else:
            with suppress(h2.exceptions.ProtocolError):
                self.connection.reset_stream(request.stream_id, h2.errors.ErrorCodes.PROTOCOL_ERROR)

    async def stream_send(self, event: events.Event) -> None:
        if isinstance(event, events.Response) and b"grpc-status" in dict(event.headers):
            return await self._send_trailers_only(event)
        if isinstance(event, events.Trailers) and self._has_answered_early(event.stream_id):
            return None  # they went with the headers
        if isinstance(event, events.EndBody | events.Trailers):
            await self._wait_for_reader(event.stream_id, unread_bytes=1)
        await super().stream_send(event)
        if isinstance(event, events.Body | events.Data):
            # Hypercorn stops holding a sender back once the reader's window has closed.
            await self._wait_for_reader(event.stream_id, BUFFER_HIGH_WATER)
        return None

    async def _send_trailers_only(self, event: events.Response) -> None:
        """gRPC's early refusal is one frame that ends the stream. ASGI has no way to say that."""
        with suppress(h2.exceptions.ProtocolError):
            headers = [(b":status", b"200"), *event.headers]
            self.connection.send_headers(event.stream_id, headers, end_stream=True)
            await self._flush()

    async def _wait_for_reader(self, stream_id: int, unread_bytes: int) -> None:
        """A reader can stop taking one stream while its connection lives on. That one is reset."""
        buffer = self.stream_buffers.get(stream_id)
        while buffer and (unread := len(buffer.buffer)) >= unread_bytes:
            with trio.move_on_after(STALL_SECONDS):
                await buffer.drain()
            if len(buffer.buffer) == unread:
                await self._close_stream(stream_id)
                await buffer.close()

    async def _close_stream(self, stream_id: int) -> None:
        await super()._close_stream(stream_id)
        buffer = self.stream_buffers.get(stream_id)
        if buffer and not buffer.complete:
            # Hypercorn keeps an unfinished response's buffer, and leaves its reader waiting.
            with suppress(h2.exceptions.ProtocolError):
                self.connection.reset_stream(stream_id, h2.errors.ErrorCodes.CANCEL)
            await buffer.close()
            self.priority.unblock(stream_id)
            await self.has_data.set()
            await self._flush()


# Hypercorn finds its classes by these names, and offers no other way to choose them.
vars(hypercorn.protocol).update(H11Protocol=_Http1, H2Protocol=_Http2)
for _module in (hypercorn.protocol.h11, hypercorn.protocol.h2):
    vars(_module).update(WSStream=_WebSocket)


class _Tasks:
    """Starts a connection's handlers, in place of Hypercorn's task group."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery

    def spawn(self, task: Callable[..., Awaitable[None]], *args: object) -> None:
        self._nursery.start_soon(task, *args)

    async def spawn_app(
        self, app: AsgiApp, config: Config, scope: Message, send: Any
    ) -> Callable[[Message], Awaitable[None]]:
        if isinstance(stream := send.__self__, _WebSocket):
            scope["extensions"][SEND_ENCODED] = {"send": stream.send_encoded}
        inbox: trio.MemorySendChannel[Message]
        inbox, incoming = trio.open_memory_channel(config.max_app_queue_size)

        async def run() -> None:
            with incoming:
                await app(scope, incoming.receive, send)
            await send(None)

        async def deliver(message: Message) -> None:
            # Quart-Trio cancels a handler when told of the disconnect. If telling it were a
            # checkpoint, the handler would never get to close a `Connection: close` socket.
            with suppress(trio.BrokenResourceError):  # the handler has finished
                try:
                    inbox.send_nowait(message)
                except trio.WouldBlock:
                    if message["type"] != "http.disconnect":
                        await inbox.send(message)
                    else:  # behind a body that was never read; this may be the handler's own task
                        _discard_waiting(incoming)
                        inbox.send_nowait(message)

        self._nursery.start_soon(run)
        return deliver


def _discard_waiting(channel: trio.MemoryReceiveChannel[Message]) -> None:
    with suppress(trio.WouldBlock):
        while True:
            channel.receive_nowait()


class Stack:
    """Hypercorn's settings and state, shared by every connection."""

    def __init__(self, app: AsgiApp, header_seconds: float, tallies: Tallies) -> None:
        self.header_seconds = header_seconds
        self._app = app
        self._context = _Context(tallies)
        self._config = Config.from_mapping(
            h11_max_incomplete_size=MAX_HEADER_BYTES,
            h2_max_header_list_size=MAX_HEADER_BYTES,
            websocket_max_message_size=_MAX_WEBSOCKET_MESSAGE,
            include_server_header=False,
            # At this count HTTP/2 drops the connection, open streams and all.
            keep_alive_max_requests=2**31,
        )

    def protocol(
        self,
        wire: Wire,
        nursery: trio.Nursery,
        on_event: Callable[[Event], Awaitable[None]],
    ) -> ProtocolWrapper:
        return ProtocolWrapper(
            cast(Any, self._app),
            self._config,
            cast(Any, self._context),
            cast(Any, _Tasks(nursery)),
            ConnectionState({}),
            ssl=wire.is_encrypted,
            client=wire.remote,
            server=wire.local,
            send=on_event,
        )

    async def stop_taking_requests(self) -> None:
        """Each connection then closes when it has answered what it has."""
        await self._context.terminated.set()

    @staticmethod
    def is_mid_headers(wrapper: ProtocolWrapper) -> bool:
        protocol = wrapper.protocol
        return isinstance(protocol, _Http1) and bool(protocol.connection.trailing_data[0])


async def refuse_slow_headers(wrapper: ProtocolWrapper) -> None:
    """Answers 408 if part of a request has come. An idle connection is owed nothing."""
    if Stack.is_mid_headers(wrapper):
        await cast(_Http1, wrapper.protocol)._send_error_response(408)
