"""Whatever ends a credential's access refuses its next call, and ends its streams with 4001."""

import pytest
import trio

from tests.support.people import add_person, as_admin, grant, sign_in
from tests.support.server import RoomClient, answer_of
from tests.support.streams import following, open_sse, open_websocket
from tests.support.wire import connect, read_until, request_head


async def token_revoked(api, room, alice, clock):
    made = await alice.personal_token()
    yield alice.by_ref(room, made["token"])
    await alice.call("DELETE", f"/api/v1/tokens/{made['id']}")


async def token_expired(api, room, alice, clock):
    made = await alice.personal_token(expires_in_days=1)
    clock.advance(days=1, seconds=-5)
    yield alice.by_ref(room, made["token"])
    clock.advance(seconds=5)


async def signed_out(api, room, alice, clock):
    machine = await sign_in(api, "alice")
    yield machine.by_ref(room)
    await machine.call("POST", "/api/logout")


async def gone_quiet(api, room, alice, clock):
    clock.advance(days=7, seconds=-5)
    yield alice.by_ref(room)
    clock.advance(seconds=5)


async def disabled(api, room, alice, clock):
    yield alice.by_ref(room, (await alice.personal_token())["token"])
    await as_admin(api, "POST", "/users/alice/disable")


async def role_lost(api, room, alice, clock):
    yield alice.by_ref(room)
    await as_admin(api, "DELETE", "/v1/roles", subject="user:alice", role="writer")


async def disconnected(api, room, alice, clock):
    yield alice.by_ref(room)
    await as_admin(api, "POST", "/rooms/disconnect", room=room)


async def grace_over(api, room, alice, clock):
    yield room
    await as_admin(api, "POST", "/rooms/rotate", room=room, grace_minutes=1)
    answer_of(await room.get("/room"))
    clock.advance(minutes=1)


async def old_keys_revoked(api, room, alice, clock):
    await as_admin(api, "POST", "/rooms/rotate", room=room)
    yield room
    await as_admin(api, "POST", "/rooms/revoke", room=room)


async def sign_in_now_required(api, room, alice, clock):
    yield room
    await room.configure(sign_in_required=True)


async def developer_token_revoked(api, room, alice, clock):
    made = await as_admin(api, "POST", "/rooms/tokens", room=room, developer="dev")
    yield RoomClient(api, None, None, headers=room.headers | {"x-agentmash-token": made["token"]})
    await as_admin(api, "POST", "/rooms/tokens/revoke", room=room, developer="dev")


ENDINGS = [
    *(token_revoked, token_expired, signed_out, gone_quiet, disabled, role_lost, disconnected),
    *(grace_over, old_keys_revoked, sign_in_now_required, developer_token_revoked),
]


@pytest.mark.parametrize("open_stream", [open_sse, open_websocket])
@pytest.mark.parametrize("ending", ENDINGS)
async def test_access_ends(api, clock, ending, open_stream):
    room, other = await api.create_room(repo="acme/shop"), await api.create_room("other")
    steps = ending(api, room, await add_person(api, "alice", "writer"), clock)
    client = await anext(steps)
    async with following(other), following(client, open_stream) as stream:
        await anext(steps, None)
        assert (await client.get("/room")).status_code in (401, 403)
        clock.slow_down()
        with trio.fail_after(1):
            clock.advance(seconds=0.5)
            assert await stream.frame() == {"type": "close", "code": 4001}
        assert await stream.frame() is None
        assert api.services.feed.budget.in_use == 1


async def test_a_stream_outlives_a_deadline_that_a_new_sign_in_has_moved(api, clock):
    room, alice = await api.create_room(repo="acme/shop"), await add_person(api, "alice", "writer")
    clock.advance(days=7, seconds=-5)
    async with following(alice.by_ref(room)) as stream:
        await sign_in(api, "alice")
        await grant(api, "user:bob", "reader")
        clock.advance(seconds=10)
        await room.edit("bob")
        assert (await stream.frame())["type"] == "event"


async def test_a_write_whose_body_arrives_after_the_revocation_is_refused(api):
    room, alice = await api.create_room(repo="acme/shop"), await add_person(api, "alice", "writer")
    body = b'{"developer": "a", "session_id": "s", "event_type": "edit"}'
    headers = {"Content-Type": "application/json", "Content-Length": len(body)}
    async with await connect(api.port) as stream:
        await stream.send_all(request_head("POST", "/events", alice.by_ref(room).headers | headers))
        await alice.call("POST", "/api/logout")
        await stream.send_all(body)
        assert b"signed_out" in await read_until(stream, b"}")
