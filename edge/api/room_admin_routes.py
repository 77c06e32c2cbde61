"""Routes that create and administer rooms. They are not part of /api/v1."""

from collections.abc import Awaitable, Callable

import trio
from pydantic import BaseModel
from quart import Response

from edge.access import developer_tokens
from edge.access.acts import Act
from edge.access.admission import Need
from edge.access.names import Name
from edge.api.audit_pages import AuditQuery, audit_page
from edge.api.responses import json_response, rooms_envelope, secret_response
from edge.api.routes import UNVERSIONED, Call, Routes
from edge.common import tokens
from edge.common.times import iso
from edge.core.errors import Code, Refusal
from edge.rooms import administration, directory, requests
from edge.rooms.answers import RoomInfo
from storage.rooms import Room

OPEN_CREATIONS_AN_HOUR = 10
CREATE = "repo.create"

ROUTES = route = Routes(prefixes=UNVERSIONED)


class Developer(BaseModel):
    developer: Name


def _described(call: Call, room: Room) -> RoomInfo:
    return directory.describe_room(call.services.rooms.visit(call.services.database.inline, room))


def _bad_key_is_not_found(refusal: Refusal, request_id: str) -> Response:
    """Clients ask these routes whether a key is good, and expect 404 with the reason."""
    if refusal.code is Code.room_unauthorized:
        refusal.code = Code.room_rotated if "rotated" in refusal.details else Code.room_unknown
    response = rooms_envelope(refusal, request_id)
    if refusal.code is Code.room_deleted:
        response.status_code = 404
    return response


async def new_room(call: Call) -> tuple[Room, str]:
    """The room, and its key."""
    services, sent = call.services, call.input
    if sent.repo:
        call.principal.require(CREATE, sent.repo)
        await services.access.learn_about(sent.repo)
    elif not call.principal.authority.can_somewhere(CREATE):
        if not services.settings.rooms.open_creation:
            raise Refusal(Code.forbidden, f"Creating a room needs {CREATE}, which admins have.")
        services.room_creations.require(
            call.address, OPEN_CREATIONS_AN_HOUR, trio.current_time(), "rooms from this address"
        )
    return await call.act(lambda act: directory.create_room(act, sent))


@route("POST /rooms", Need.ROOM_CREATOR, requests.NewRoom)
async def create_room(call: Call) -> Response:
    room, key = await new_room(call)
    links = {"server_url": call.server_url, "dashboard_url": call.dashboard_url(room)}
    return secret_response({"room": key, **_described(call, room), **links}, 201)


@route("GET /rooms", Need.IDENTITY)
async def list_rooms(call: Call) -> Response:
    found = await call.services.database.read(lambda db: directory.rooms_of(db, call.principal))
    return json_response({"rooms": [_described(call, room) for room in found]})


@route("GET /rooms/self", Need.ROOM_SUMMARY, envelope=_bad_key_is_not_found)
async def own_room(call: Call) -> Response:
    return json_response(_described(call, call.room))


@route("GET /rooms/<room>", Need.ROOM_SUMMARY, envelope=_bad_key_is_not_found)
async def room_by_key(call: Call) -> Response:
    key = call.path_values["room"]
    if not key.startswith(tokens.ROOM_KEY):
        raise Refusal(Code.room_key_required, "This route takes the room's key. Try /rooms/self.")
    return secret_response({"room": key, **_described(call, call.room)})


def _grace_minutes(call: Call) -> int:
    sent: int | None = call.input.grace_minutes
    return administration.DEFAULT_GRACE_MINUTES if sent is None else sent


async def new_key(call: Call) -> tuple[str, int]:
    """The key, and when the old ones stop working."""
    grace = _grace_minutes(call)
    return await call.act(lambda act: administration.rotate_key(act, call.room, grace))


@route("POST /rooms/rotate", Need.ROOM_ADMIN, requests.Rotation)
async def rotate_key(call: Call) -> Response:
    room = call.room
    key, grace_ends = await new_key(call)
    return secret_response(
        {
            "room": key,
            "room_ref": room.ref,
            "repo": room.repo,
            "previous_expires_at": iso(grace_ends),
            "grace_minutes": _grace_minutes(call),
            "dashboard_url": call.dashboard_url(room),
        }
    )


@route("POST /rooms/revoke", Need.ROOM_ADMIN)
async def revoke_old_keys(call: Call) -> Response:
    count = await call.act(lambda act: administration.revoke_old_keys(act, call.room))
    return json_response({"revoked": count})


@route("POST /rooms/settings", Need.ROOM_ADMIN, requests.SettingsChange)
async def change_settings(call: Call) -> Response:
    room = await call.act(lambda act: administration.change_settings(act, call.room, call.input))
    if not room.stream_diffs:
        call.services.rooms.live.forget_diffs(room.id)
    return json_response({"ok": True, **_described(call, room)})


@route("POST /api/connect/room", Need.ROOM_ADMIN, requests.Connection)
async def connect(call: Call) -> Response:
    room, sent = call.room, call.input
    administration.require_admin_of(call.principal, sent.repo)
    if call.admission.by_old_key:
        raise Refusal(Code.room_key_rotated, "This key has been replaced. Use the room's new key.")
    # If GitHub cannot say whether the repository is public, the admin is told and tries again.
    await call.services.access.learn_about(sent.repo)
    already, replaced = await call.act(lambda act: administration.connect(act, room, sent))
    answer = {"ok": True, "repo": sent.repo, "room_ref": room.ref, "label": room.label}
    answer |= {"already": already, "dashboard_url": call.dashboard_url(room)}
    return json_response(answer | ({"replaced_ref": replaced.ref} if replaced else {}))


@route("POST /rooms/disconnect", Need.ROOM_ADMIN)
async def disconnect(call: Call) -> Response:
    room = call.room
    await call.act(lambda act: administration.disconnect(act, room))
    return json_response(
        {"repo": room.repo, "room_ref": room.ref, "sign_in_required": bool(room.sign_in_required)}
    )


async def _erase(
    call: Call, begin: Callable[[Act], None], erase: Callable[[Room], Awaitable[int]]
) -> int:
    """A large room takes longer than a client or a proxy waits, and must not be left half done."""

    async def run() -> int:
        await call.act(begin)  # audited first, since a restart can still cut it short
        return await erase(call.room)

    return await call.services.repos.to_the_end(run)


@route("POST /rooms/purge", Need.ROOM_ADMIN, requests.Purge)
async def purge(call: Call) -> Response:
    rooms, scope = call.services.rooms, call.input.scope
    erase = rooms.purge_events if scope == "events" else rooms.purge_prompts
    count = await _erase(call, lambda act: act.note("room.purge", call.room.id, scope=scope), erase)
    return json_response({"affected": count})


@route("DELETE /rooms", Need.ROOM_ADMIN)
async def delete_room(call: Call) -> Response:
    erase = call.services.rooms.purge_events
    count = await _erase(call, lambda act: administration.mark_deleted(act, call.room), erase)
    return json_response(
        {
            "room_ref": call.room.ref,
            "events_removed": count,
            "audit_readable": True,
            "audit_retention_days": call.services.settings.accounts.audit_retention_days,
        }
    )


@route("GET /audit", Need.ROOM_RECORDS, AuditQuery)
async def room_audit(call: Call) -> Response:
    room = call.room
    deleted = {"deleted_at": iso(room.deleted_ts)} if room.deleted_ts else {}
    return json_response({"room_ref": room.ref, **deleted, **await audit_page(call, room.id)})


@route("POST /rooms/tokens", Need.ROOM_ADMIN, Developer)
async def issue_developer_token(call: Call) -> Response:
    room, name = call.room, call.input.developer
    token = await call.act(lambda act: developer_tokens.issue_by_admin(act, room.id, name))
    answer = {"token": token, "developer": name, "source": developer_tokens.UNVERIFIED}
    return secret_response(answer | {"room_ref": room.ref}, 201)


@route("GET /rooms/tokens", Need.ROOM_ADMIN)
async def list_developer_tokens(call: Call) -> Response:
    room = call.room
    listed = await call.services.database.read(lambda db: developer_tokens.listed(db, room.id))
    modes = {"token_mode": room.token_mode, "sign_in_required": bool(room.sign_in_required)}
    return json_response({**modes, "tokens": listed})


@route("POST /rooms/tokens/revoke", Need.ROOM_ADMIN, Developer)
async def revoke_developer_tokens(call: Call) -> Response:
    name = call.input.developer
    count = await call.act(lambda act: developer_tokens.revoke(act, call.room.id, name))
    return json_response({"revoked": count})
