"""A room's feed, as server-sent events and as a WebSocket."""

from collections.abc import AsyncIterator
from typing import Any, cast

from quart import Response, Websocket
from quart_trio.wrappers import TrioResponse
from wsproto.frame_protocol import FrameProtocol

from edge.access.admission import Need
from edge.api.decoding import from_pairs
from edge.api.exchange import SEND_ENCODED
from edge.api.routes import Call, Route
from edge.core.errors import Code, Refusal
from edge.core.feed import Permit, Reader
from edge.core.frames import KEEPALIVE, Frame
from edge.rooms.replay import stream_source
from edge.rooms.requests import StreamQuery

SSE_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
# A server's frames are not masked, so one encoding serves every connection.
_WEBSOCKET_FRAMING = FrameProtocol(client=False, extensions=[])


def _as_sse(frame: Frame) -> bytes:
    if frame is KEEPALIVE:
        return b": keepalive\n\n"
    numbered = b"" if frame.id is None else b"id: %d\n" % frame.id
    return b"%sevent: %s\ndata: %s\n\n" % (numbered, frame.type.encode(), frame.json)


def _as_websocket(frame: Frame) -> bytes:
    if frame is KEEPALIVE:
        return bytes(_WEBSOCKET_FRAMING.ping())
    return bytes(_WEBSOCKET_FRAMING.send_data(frame.json.decode()))


def _resumes_after(call: Call) -> int | None:
    query: StreamQuery = call.input
    if header := call.request.headers.get("Last-Event-ID"):
        query = from_pairs(StreamQuery, [("last_event_id", header)])
    return query.last_event_id


def open_reader(call: Call, resumes_after: int | None) -> Reader:
    services, need, presented = call.services, call.route.need, call.presented

    def renew() -> int:
        return services.access.gate.admit(need, presented).valid_until

    reader = services.feed.open(
        services.rooms.live.channel(call.room.id),
        stream_source(services.database.inline, call.room, resumes_after),
        Permit(call.principal.credential, call.admission.valid_until, renew),
        call.exchange.cutoff,
    )
    call.exchange.cleanups.append(reader.end)
    return reader


async def _server_sent_events(call: Call) -> Response:
    resumes_after = _resumes_after(call)
    reader = open_reader(call, resumes_after)

    async def chunks() -> AsyncIterator[bytes]:
        # With an id from the start, a client that is cut off before any frame still misses none.
        position = b"id: %d\n" % reader.last_id if resumes_after is None else b""
        yield b"retry: 5000\n%s\n" % position
        while chunk := await reader.receive(_as_sse):
            yield chunk

    return TrioResponse(chunks(), headers=SSE_HEADERS, content_type="text/event-stream")


async def _websocket(call: Call) -> None:
    websocket = call.request
    if not isinstance(websocket, Websocket):
        message = "This route is a WebSocket. For plain HTTP, read /api/v1/stream."
        raise Refusal(Code.upgrade_required, message)
    reader = open_reader(call, _resumes_after(call))
    send_encoded = cast(Any, websocket.scope["extensions"])[SEND_ENCODED]["send"]
    await websocket.accept()
    while chunk := await reader.receive(_as_websocket):
        await send_encoded(chunk)
    await websocket.close(reader.close_code or 1000)


# fmt: off
ROUTES = [
    Route("GET", "/stream", "Follow the room as server-sent events",
          Need.ROOM, _server_sent_events, StreamQuery, stream="sse"),
    Route("GET", "/live", "Follow the room over a WebSocket",
          Need.ROOM, _websocket, StreamQuery, statuses=(101,), stream="websocket"),
]
# fmt: on
