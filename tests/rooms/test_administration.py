import pytest
import trio

from edge.api.exchange import CLIENT_LEFT
from storage import retention
from tests.support.people import add_person, as_admin, call_as
from tests.support.server import ADMIN_TOKEN, RoomClient, answer_of, refusal_of
from tests.support.streams import following, open_websocket
from tests.support.time import eventually


async def administer(room, token, method, path, /, **fields):
    return await call_as(room.api, token, method, path, {"x-agentmash-room": room.ref}, **fields)


async def asked_about(api, key):
    return await api.http.get("/rooms/self", headers={"x-agentmash-room": key})


def on_disk(tmp_path, text):
    return any(text.encode() in file.read_bytes() for file in (tmp_path / "data").iterdir())


async def test_an_old_key_works_through_its_grace_period(api, room, clock):
    await room.edit("alice")
    rotated = await as_admin(api, "POST", "/rooms/rotate", room=room)
    assert (rotated["grace_minutes"], rotated["previous_expires_at"]) == (
        4320,
        "2027-01-18T08:00:00.000Z",
    )
    clock.advance(days=2)
    await as_admin(api, "POST", "/rooms/rotate", room=room)  # which does not lengthen the first's
    answer_of(await room.get("/room"))
    clock.advance(days=1)
    assert refusal_of(await room.get("/room")) == (401, "room_unauthorized")
    gone = await asked_about(api, room.key)
    assert (refusal_of(gone), gone.json()["rotated"]) == ((404, "room_rotated"), True)
    assert refusal_of(await asked_about(api, "mash_" + "0" * 40)) == (404, "room_unknown")

    second = RoomClient(api, rotated["room"], room.ref)
    assert (await second.read("/events", minutes=9999))["events"][0]["developer"] == "alice"
    assert answer_of(await api.http.get(f"/rooms/{second.key}"))["room"] == second.key
    assert await as_admin(api, "POST", "/rooms/revoke", room=room) == {"revoked": 1}
    assert (await second.get("/room")).status_code == 401


async def test_only_the_settings_that_are_sent_change(api, room, clock):
    await room.configure(retention_days=1, strict=True)
    settings = await room.configure(branch_memory="off", reconcile_mode="off")
    assert (settings["retention_days"], settings["strict"], settings["memory_days"]) == (1, True, 0)
    for bad in ({"retention_days": 366}, {"strict": None}, {"stirct": True}):
        refused = await administer(room, ADMIN_TOKEN, "POST", "/rooms/settings", **bad)
        assert refusal_of(refused) == (400, "invalid_request")
    await room.edit("alice")
    clock.advance(days=1, minutes=10)
    await eventually(lambda: api.count("events") == 0)
    assert (await room.configure(retention_days=None))["retention_days"] == 7


async def test_a_room_with_no_repository_belongs_to_whoever_created_it(api):
    lead, peer = [await add_person(api, name, "admin", "acme/*") for name in ("lead", "peer")]
    made = answer_of(await lead.call("POST", "/rooms", label="mine"), 201)
    room = RoomClient(api, made["room"], made["room_ref"])
    answer_of(await lead.by_ref(room).get("/room"))
    assert (await administer(room, peer.token, "POST", "/rooms/rotate")).status_code == 403
    assert answer_of(await peer.call("GET", "/rooms")) == {"rooms": []}

    answer_of(await administer(room, lead.token, "POST", "/api/connect/room", repo="acme/shop"))
    await as_admin(api, "DELETE", "/v1/roles", subject="user:lead", role="admin", repo="acme/*")
    statuses = [
        (await administer(room, p.token, "GET", "/audit")).status_code for p in (lead, peer)
    ]
    assert statuses == [403, 200]


async def test_connecting_needs_an_admin_of_the_target_and_a_free_repository(api):
    lead = await add_person(api, "lead", "admin", "acme/*")
    room, holder = [await api.create_room(repo=f"acme/{name}") for name in ("old", "shop")]

    async def connect(**fields):
        return await administer(room, lead.token, "POST", "/api/connect/room", **fields)

    assert refusal_of(await connect(repo="other/x")) == (403, "no_access")
    assert refusal_of(await lead.call("POST", "/rooms", label="x", repo="other/x")) == (
        403,
        "forbidden",
    )
    assert refusal_of(await connect(repo="acme/shop")) == (409, "repo_taken")
    assert answer_of(await connect(repo="acme/shop", replace=True))["replaced_ref"] == holder.ref
    assert answer_of(await connect(repo="Acme/Shop"))["already"] is True
    assert (await holder.read("/room"))["repo"] is None

    await as_admin(api, "POST", "/rooms/rotate", room=room)
    by_old_key = await api.http.post(
        "/api/connect/room", json={"repo": "acme/new"}, headers=lead.beside_key(room).headers
    )
    assert refusal_of(by_old_key) == (409, "room_key_rotated")


async def test_a_room_forgets_its_default_branch_on_moving_to_another_repository(api):
    room = await api.create_room(repo="acme/old")
    await room.write("/branches/settled", "bob", state="merged", branch="x", into="master")
    for repo, expected in (("acme/old", "master"), ("acme/new", None)):
        await as_admin(api, "POST", "/api/connect/room", room, repo=repo)
        assert (await room.read("/room"))["default_branch"] == expected


async def test_developer_tokens_are_issued_listed_and_revoked_by_name(api, room):
    await as_admin(api, "POST", "/rooms/tokens", room=room, developer="Dev", alias="d")
    again = await administer(room, ADMIN_TOKEN, "POST", "/rooms/tokens", developer="dev")
    assert again.status_code == 409
    assert await as_admin(api, "POST", "/rooms/tokens/revoke", room=room, developer="DEV") == {
        "revoked": 1
    }
    await as_admin(api, "POST", "/rooms/tokens", room=room, developer="dev")
    listed = (await as_admin(api, "GET", "/rooms/tokens", room=room))["tokens"]
    assert [(t["developer"], t["source"], t["revoked"]) for t in listed] == [
        ("dev", "room-key", False),
        ("Dev", "room-key", True),
    ]


async def test_purging_prompts_leaves_no_hint_even_on_disk(api, room, tmp_path):
    other = await api.create_room("other")
    await other.edit("bob", task_hint="kept elsewhere")
    await room.event("alice", "prompt", task_hint="a private prompt")
    await room.edit("alice", git_branch="tax", task_hint="a private prompt")
    assert on_disk(tmp_path, "a private prompt")
    assert await as_admin(api, "POST", "/rooms/purge", room=room, scope="prompts") == {
        "affected": 2
    }
    assert not on_disk(tmp_path, "a private prompt")
    assert (await room.check("bob"))["holders"][0]["task_hint"] is None
    assert (await other.check("alice"))["holders"][0]["task_hint"] == "kept elsewhere"


async def test_purging_events_clears_diffs_and_memory_and_keeps_claims(api, room, tmp_path):
    await room.configure(stream_diffs=True)
    await room.edit("alice", "private/file.py", git_branch="tax", diff={"after": "x"})
    await room.claim("alice", "src")
    assert await as_admin(api, "POST", "/rooms/purge", room=room, scope="events") == {"affected": 1}
    activity = await room.read("/activity")
    assert not any(activity[name] for name in ("events", "sessions", "unmerged", "recent_diffs"))
    assert (len(activity["claims"]), on_disk(tmp_path, "private/file.py")) == (1, False)
    async with following(room, last_event_id=0) as stream:
        assert (await stream.frame())["type"] == "gap"


@pytest.mark.parametrize("scope", ["prompts", "events", "room"])
async def test_erasing_goes_on_when_its_caller_leaves(api, room, tmp_path, monkeypatch, scope):
    await room.edit("alice", git_branch="tax", task_hint="a private prompt")
    services, begun, caller_left = api.services, trio.Event(), trio.Event()
    name = "purge_prompts" if scope == "prompts" else "purge_events"
    erase, erased = getattr(services.rooms, name), []

    async def held_up(room):
        begun.set()
        await caller_left.wait()
        erased.append(await erase(room))

    monkeypatch.setattr(services.rooms, name, held_up)
    request = ("DELETE", "/rooms") if scope == "room" else ("POST", "/rooms/purge")
    async with trio.open_nursery() as caller:
        caller.start_soon(lambda: as_admin(api, *request, room=room, scope=scope))
        await begun.wait()
        caller.cancel_scope.cancel()
    await eventually(lambda: (*request, CLIENT_LEFT) in services.tallies.requests)
    caller_left.set()
    await eventually(lambda: erased)
    assert (erased, on_disk(tmp_path, "a private prompt")) == ([1], False)


async def test_a_deleted_room_is_gone_but_for_its_audit_log(api):
    room, lead = (
        await api.create_room(repo="acme/shop"),
        await add_person(api, "lead", "admin", "acme/*"),
    )
    await room.edit("alice", git_branch="tax")
    await room.claim("alice", "src")
    async with following(room, open_websocket) as stream:
        deleted = answer_of(await administer(room, lead.token, "DELETE", "/rooms"))
        assert [await stream.frame() for _ in range(2)] == [{"type": "close", "code": 4003}, None]
        assert stream.connection.closed.code == 4003
    assert deleted.pop("room_ref") == room.ref
    assert deleted == {"events_removed": 1, "audit_readable": True, "audit_retention_days": 365}
    assert not any(map(api.count, retention.TABLES))
    for client in (room, lead.by_ref(room)):
        assert refusal_of(await client.get("/room")) == (410, "room_deleted")
    gone = await asked_about(api, room.key)
    assert (refusal_of(gone), gone.json()["deleted"]) == ((404, "room_deleted"), True)

    audit = answer_of(await administer(room, lead.token, "GET", "/audit"))
    assert [entry["action"] for entry in audit["entries"]] == ["room.delete", "room.create"]
    assert audit["deleted_at"] == "2027-01-15T08:00:00.000Z"
    assert (await api.create_room(repo="acme/shop")).ref != room.ref


@pytest.mark.settings(rooms={"open_creation": True})
async def test_open_creation_alone_is_limited_by_address(api, clock):
    async def create(**fields):
        return await api.http.post("/rooms", json={"label": "x", **fields})

    assert refusal_of(await create(repo="acme/shop")) == (403, "forbidden")
    assert [(await create()).status_code for _ in range(11)] == [201] * 10 + [429]
    for _ in range(11):
        await api.create_room()
    clock.advance(hours=1)
    key = answer_of(await create(), 201)["room"]
    assert (
        await api.http.post("/rooms/rotate", headers={"x-agentmash-room": key})
    ).status_code == 403
