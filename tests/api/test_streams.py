from contextlib import AsyncExitStack

import pytest
import trio

from tests.support.server import RoomClient, refusal_of
from tests.support.streams import following, open_sse, open_websocket, refusal_of_stream
from tests.support.time import eventually
from tests.support.wire import WEBSOCKET_UPGRADE, connect, read_until, request_head

both_kinds = pytest.mark.parametrize("open_stream", [open_sse, open_websocket])
BIG_DIFF = {"before": "b" * 4000, "after": "a" * 4000}


async def raw_stream(room, kind, **options):
    """A stream on a bare socket, whose hello has come."""
    stream = await connect(room.api.port, **options)
    upgrade = WEBSOCKET_UPGRADE if kind == "live" else {}
    await stream.send_all(request_head("GET", f"/api/v1/{kind}", room.headers | upgrade))
    await read_until(stream, b'"hello"')
    return stream


@both_kinds
async def test_every_stored_frame_arrives_with_an_id_from_one_sequence(room, open_stream):
    await room.edit("before the stream")
    async with open_stream(room) as stream:
        assert await stream.frame() == {"type": "hello", "room_ref": room.ref, "last_id": 1}
        await room.edit("alice")
        claim = (await room.claim("alice", "src"))["claim"]
        await room.write("/claims/release", "alice", claim_id=claim["id"])
        await room.write("/resolutions", "alice", file_path="src/cart.py", outcome="merged")
        await room.edit("bob")
        frames = [await stream.frame() for _ in range(5)]
    assert [(frame["id"], frame["type"]) for frame in frames] == list(
        enumerate(["event", "claim", "claim_released", "resolution", "event"], start=2)
    )
    assert frames[1]["claim"] == claim
    assert frames[4]["event"] == (await room.read("/events"))["events"][0]

    async with following(room, open_stream, headers={"Last-Event-ID": "1"}) as replay:
        assert [await replay.frame() for _ in range(5)] == frames


@both_kinds
async def test_a_browser_may_put_the_key_in_a_streams_url(api, room, open_stream):
    no_headers = RoomClient(api, room.key, room.ref, headers={})
    assert await refusal_of_stream(no_headers, open_stream) == (401, "room_unauthorized")
    async with open_stream(no_headers, room=room.key) as stream:
        assert (await stream.frame())["room_ref"] == room.ref


async def test_sse_opens_with_a_retry_time_and_keeps_a_quiet_stream_alive(room, clock):
    async with open_sse(room) as stream:
        assert stream.response.headers["content-type"] == "text/event-stream"
        assert stream.response.headers["x-accel-buffering"] == "no"
        assert await stream.block() == ["retry: 5000", "id: 0"]
        await stream.frame()
        for _ in range(4):  # past the minute after which Quart would end a response
            clock.advance(seconds=25)
            assert await stream.block() == [": keepalive"]


async def test_a_quiet_websocket_is_pinged(room, clock):
    async with await raw_stream(room, "live") as stream:
        clock.advance(seconds=25)
        await read_until(stream, b"\x89\x00")


async def test_a_replay_during_writes_gives_exactly_the_gap(room):
    async def edit(count):
        for _ in range(count):
            await room.unversioned().edit("alice")

    await edit(230)
    async with trio.open_nursery() as nursery, following(room, last_event_id=7) as stream:
        for _ in range(3):
            nursery.start_soon(edit, 20)
        ids = [(await stream.frame())["id"] for _ in range(283)]
    assert ids == list(range(8, 291))


async def test_a_gap_that_is_gone_is_announced(api, room, clock):
    for _ in range(3):
        await room.edit("alice")
    clock.advance(days=8)
    await eventually(lambda: api.count("events") == 0)
    await room.edit("bob")
    async with following(room, last_event_id=1) as stream:
        assert await stream.frame() == {"type": "gap", "id": 3, "last_event_id": 1}
        assert (await stream.frame())["id"] == 4
    async with following(room, last_event_id=3) as stream:
        assert (await stream.frame())["type"] == "event"
    async with following(room, last_event_id=99) as stream:
        assert await stream.frame() == {"type": "gap", "id": 4, "last_event_id": 99}
        await room.edit("bob")
        assert (await stream.frame())["id"] == 5


@pytest.mark.settings(limits={"streams_per_server": 7})
async def test_both_kinds_share_the_credentials_and_the_servers_budgets(api, room):
    other, full = await api.create_room("other"), (429, "stream_limit")
    async with AsyncExitStack() as streams:
        for kind in ["stream", "live"] * 2 + ["stream"]:
            await streams.enter_async_context(await raw_stream(room, kind))
        assert await refusal_of_stream(room, open_websocket) == full
        refused = await room.unversioned().get("/stream")
        assert (refusal_of(refused), refused.headers["Retry-After"]) == (full, "5")
        for kind in ("stream", "live"):
            await streams.enter_async_context(await raw_stream(other, kind))
        assert await refusal_of_stream(other) == full
    await eventually(lambda: api.services.feed.budget.in_use == 0)


@pytest.mark.parametrize("kind", ["stream", "live"])
async def test_a_slot_is_freed_however_its_stream_ends(api, room, kind, caplog):
    caplog.set_level("INFO", "signalbox.requests")
    head = request_head(
        "GET", f"/{kind}", room.headers | (WEBSOCKET_UPGRADE if kind == "live" else {})
    )
    for _ in range(20):  # gone before the first byte of the answer
        async with await connect(api.port) as stream:
            await stream.send_all(head)
    await eventually(lambda: caplog.text.count("remote=") == 20)
    assert api.services.feed.budget.in_use == 0

    async with await raw_stream(room, kind):
        await room.edit("alice")  # closing with this unread resets the connection
    async with await raw_stream(room, kind) as stream:
        await stream.send_eof()
        await eventually(lambda: api.services.feed.budget.in_use == 0)
    assert (await api.http.head(f"/{kind}", headers=room.headers)).status_code == 405


async def test_what_a_websocket_client_sends_is_ignored(api, room):
    async with following(room, open_websocket) as stream:
        for _ in range(100):
            await stream.connection.send_message("chatter")
        await room.edit("alice")
        assert (await stream.frame())["id"] == 1
    await eventually(lambda: api.services.feed.budget.in_use == 0)


@pytest.mark.parametrize("kind", ["stream", "live"])
async def test_a_stalled_reader_is_dropped_and_delays_nobody(api, room, kind):
    await room.configure(stream_diffs=True)
    stalled = await raw_stream(room, kind, receive_buffer=4096)
    async with stalled, following(room) as healthy:
        for event_id in range(1, 201):
            await room.edit("alice", diff=BIG_DIFF)
            assert (await healthy.frame())["id"] == event_id
            if api.services.feed.budget.in_use == 1:
                break
        assert 2**20 / 8600 < event_id < 200
        await read_until(stalled, b'{"type":"close","code":1013}')
