"""Each fault of Hypercorn and Quart that the server works around, on a real socket."""

import json
import socket
from pathlib import Path

import pytest
import trio

from edge.server import connection, stack
from tests.support.server import serving
from tests.support.streams import following, open_websocket
from tests.support.time import eventually
from tests.support.wire import (
    WEBSOCKET_UPGRADE,
    Http2Client,
    connect,
    read_to_end,
    read_until,
    request_head,
)

BIG_DIFF = {"before": "b" * 4000, "after": "a" * 4000}


def open_descriptors():
    return len(list(Path("/dev/fd").iterdir()))


def bad_handshake(headers):
    return request_head("GET", "/live", WEBSOCKET_UPGRADE | headers)


def refusal_in(raw):
    head, _, body = raw.partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)["code"]


async def let_the_server_read():
    await trio.testing.wait_all_tasks_blocked(0.02)


@pytest.mark.parametrize("size", [1000, 3 * 2**20])
async def test_an_http2_upload_that_is_answered_early_harms_nothing(api, room, size):
    async with await connect(api.port) as stream:
        client = Http2Client(stream)
        feed = await client.start("GET", "/stream", room.headers)
        upload = await client.start("POST", "/events", {"content-length": str(size)}, end=False)
        await client.until(lambda: upload in client.ended)
        await client.upload(upload, size)
        assert client.status[upload] == 401
        assert await client.get("/room", room.headers) == 200
        await room.edit("alice")
        await client.until(lambda: b"alice" in client.body[feed])


@pytest.mark.logs_errors
async def test_an_error_in_one_connection_ends_only_that_one(api, room, monkeypatch):
    monkeypatch.setattr(stack._Http2, "_create_stream", None)
    async with following(room) as feed, await connect(api.port) as stream:
        await Http2Client(stream).start("GET", "/room", room.headers)
        await read_to_end(stream)
        await room.edit("alice")
        assert (await feed.frame())["id"] == 1


async def test_http2_keeps_its_streams_past_a_thousand_requests(api, room):
    async with await connect(api.port) as stream:
        client = Http2Client(stream)
        feed = await client.start("GET", "/stream", room.headers)
        assert {await client.get("/room", room.headers) for _ in range(1010)} == {200}
        await room.edit("alice")
        await client.until(lambda: b"alice" in client.body[feed])


async def test_http2_streams_that_the_client_resets_leave_nothing_behind(api, room):
    async with await connect(api.port) as stream:
        client = Http2Client(stream)
        for _ in range(1010):  # Hypercorn's priority tree holds a thousand
            feed = await client.start("GET", "/stream", room.headers)
            await client.until(lambda feed=feed: b"hello" in client.body[feed])
            client.h2.reset_stream(feed)
        assert await client.get("/room", room.headers) == 200
        assert api.services.feed.budget.in_use == 0


async def test_a_stalled_http2_stream_is_bounded_and_reset_alone(api, room, clock):
    await room.configure(stream_diffs=True)
    async with await connect(api.port) as stream:
        client = Http2Client(stream, acknowledges=False)
        feed = await client.start("GET", "/stream", room.headers)
        await client.until(lambda: feed in client.status)
        for _ in range(160):
            await room.edit("alice", diff=BIG_DIFF)
        assert api.services.feed.budget.in_use == 0
        clock.advance(seconds=3)
        await client.until(lambda: feed in client.reset)
        assert await client.get("/room", room.headers) == 200


async def test_connection_close_sockets_are_closed(api, room):
    before = open_descriptors()
    head = request_head("GET", "/room", room.headers | {"Connection": "close"})
    for _ in range(100):
        async with await connect(api.port) as stream:
            await stream.send_all(head)
            assert room.ref.encode() in await read_to_end(stream)
    await eventually(lambda: open_descriptors() <= before)


async def test_a_kept_alive_connection_serves_many_requests_and_ends_when_idle(api, room, clock):
    head = request_head("GET", "/room", room.headers)
    async with await connect(api.port) as stream:
        await stream.send_all(head * 2 + request_head("GET", "/nowhere", {}))
        assert (await read_until(stream, b"not_found")).count(b"HTTP/1.1 200") == 2
        clock.advance(seconds=connection.IDLE_SECONDS - 5)
        await stream.send_all(head)
        await read_until(stream, b"}")
        clock.advance(seconds=connection.IDLE_SECONDS)
        assert await read_to_end(stream) == b""


async def test_an_early_answer_says_that_the_connection_will_close(api):
    async with await connect(api.port) as stream:
        await stream.send_all(request_head("POST", "/events", {"Content-Length": 10}))
        answer = await read_to_end(stream)
    assert refusal_in(answer) == (401, "room_unauthorized")
    assert b"connection: close" in answer.lower()


async def test_trickled_headers_are_timed_out(api, clock):
    async with await connect(api.port) as stream:
        await stream.send_all(request_head("GET", "/healthz", {}))
        await read_until(stream, b"}")
        for piece in (b"GET /heal", b"thz HTTP/1.1\r\n", b"Host: te"):
            await stream.send_all(piece)
            await let_the_server_read()
            clock.advance(seconds=4)
        assert refusal_in(await read_to_end(stream)) == (408, "request_timeout")


async def test_a_trickled_body_is_timed_out(api, room, clock):
    async with await connect(api.port) as stream:
        await stream.send_all(
            request_head("POST", "/events", room.headers | {"Content-Length": 99})
        )
        for _ in range(3):
            await stream.send_all(b" ")
            await let_the_server_read()
            clock.advance(seconds=4)
        assert refusal_in(await read_to_end(stream)) == (408, "request_timeout")


@pytest.mark.parametrize("greeting", [b"", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"])
async def test_a_silent_connection_is_closed(api, clock, greeting):
    async with await connect(api.port) as stream:
        await stream.send_all(greeting)
        await let_the_server_read()
        clock.advance(seconds=connection.IDLE_SECONDS)
        assert b"HTTP/1.1" not in await read_to_end(stream)


@pytest.mark.parametrize(
    ("sent", "refusal"),
    [
        (b"not http at all\r\n\r\n", (400, "invalid_request")),
        ("GET /check?file_path=é HTTP/1.1\r\nHost: t\r\n\r\n".encode(), (400, "invalid_request")),
        (b"GET ?a HTTP/1.1\r\nHost: t\r\n\r\n", (400, "invalid_request")),
        (b"GET http://[/x HTTP/1.1\r\nHost: t\r\n\r\n", (400, "invalid_request")),
        (bad_handshake({"Sec-WebSocket-Version": "8"}), (400, "invalid_request")),
        (bad_handshake({"Sec-WebSocket-Protocol": "é"}), (400, "invalid_request")),
        (b"GET / HTTP/1.1\r\nLong: " + b"x" * 200_000, (413, "too_large")),
    ],
    ids=["junk", "unencoded", "no path", "bad host", "version", "protocol", "long"],
)
async def test_broken_http_gets_the_usual_error_shape(api, sent, refusal):
    async with await connect(api.port) as stream:
        await stream.send_all(sent)
        assert refusal_in(await read_to_end(stream)) == refusal


async def test_a_malformed_http2_request_is_reset_alone(api, room):
    async with await connect(api.port) as stream:
        client = Http2Client(stream)
        malformed = await client.start("GET", "/café", room.headers)
        await client.until(lambda: malformed in client.reset)
        assert await client.get("/room", room.headers) == 200


async def test_a_client_that_breaks_the_protocol_holds_no_stream_slot(api, room):
    budget = api.services.feed.budget
    handshake = request_head("GET", "/live", room.headers | WEBSOCKET_UPGRADE)
    too_long = b"\x81\xff" + (70_000).to_bytes(8) + bytes(4) + b"x" * 70_000
    async with await connect(api.port) as stream:
        await stream.send_all(request_head("GET", "/stream", room.headers) + b"\r\n")
        await read_until(stream, b"hello")
    await eventually(lambda: budget.in_use == 0)

    async with await connect(api.port) as stream:
        await stream.send_all(handshake + b"\x81\x80" + bytes(4))
        assert refusal_in(await read_to_end(stream)) == (400, "invalid_request")
        await eventually(lambda: budget.in_use == 0)

    async with await connect(api.port) as stream:
        await stream.send_all(handshake)
        await read_until(stream, b"hello")
        await stream.send_all(too_long)
        await read_to_end(stream)
        await eventually(lambda: budget.in_use == 0)


async def test_a_long_websocket_message_closes_the_socket(room):
    async with following(room, open_websocket) as stream:
        await stream.connection.send_message("x" * 100_000)
        assert await stream.frame() is None
        assert stream.connection.closed.code == 1009


async def test_hundreds_of_connections_can_wait_to_be_accepted(api):
    # These block the event loop, so the server cannot accept any until all have connected.
    waiting = [socket.create_connection(("127.0.0.1", api.port), timeout=20) for _ in range(300)]
    assert len({client.getsockname() for client in waiting}) == 300
    for client in waiting:
        client.close()


async def test_a_stop_tells_websockets_to_come_back(tmp_path, clock):
    ended = []

    async def follow(room, task_status):
        async with following(room, open_websocket) as stream:
            task_status.started()
            ended.extend(
                [await stream.frame(), await stream.frame(), stream.connection.closed.code]
            )

    async with trio.open_nursery() as nursery, serving(tmp_path, clock) as api:
        await nursery.start(follow, await api.create_room())
    assert ended == [{"type": "close", "code": 1001}, None, 1001]
