"""Every route, tried with every kind of credential. A new route fails until it is in the table."""

import re

import pytest

from edge.common.agwp.methods import METHODS
from edge.server.routes import ROUTES
from tests.support.agwp import Failed, GrpcClient
from tests.support.people import Browser, add_person, as_admin, call_as, grant
from tests.support.server import ADMIN_TOKEN, answer_of, bearer

# Each names the room as well as it can. An `admin` holds that role on the room's repository only.
# fmt: off
EVERYONE = {
    "nobody", "invented", "ref", "key", "other key", "key+developer", "developer", "key+writer",
    "writer", "reader", "stranger", "admin", "server admin", "personal", "read-only", "other repo",
    "minted", "minted admin", "bootstrap", "browser", "revoked", "disabled",
}
MACHINES = {"key+writer", "writer", "reader", "stranger", "admin", "server admin"}
PERSONAL = {"personal", "read-only", "other repo"}
KEYS = {"key", "other key", "key+developer"}  # the other key opens its own room
MEMBERS = KEYS | {"key+writer", "writer", "admin", "server admin", "bootstrap"}
IDENTITIES = MACHINES | {"minted", "minted admin", "bootstrap"}
BEARERS = IDENTITIES - {"key+writer"}
ROOM_ADMINS = {"admin", "server admin", "minted admin", "bootstrap"}
SERVER_ADMINS = {"server admin", "bootstrap"}

ROOM_READS = [
    "check", "events", "claims", "collisions", "activity", "team", "branches", "room",
    "stream", "live",
]
ROOM_WRITES = ["events", "claims", "claims/release", "resolutions", "branches/settled"]
AGWP_ROUTES = {f"{route.method} {route.path}" for route in ROUTES if route.summary in METHODS}
TABLE = {
    **{f"GET /{path}": MEMBERS for path in ROOM_READS},
    **{f"POST /{path}": MEMBERS for path in ROOM_WRITES},
    **{f"GET /api/v1/{path}": MEMBERS | {"personal", "read-only"} for path in ROOM_READS},
    **{f"POST /api/v1/{path}": MEMBERS | {"personal"} for path in ROOM_WRITES},
    "GET /api/v1/me": KEYS | MACHINES | PERSONAL | {"bootstrap"},
    "GET /api/v1/lookup": MACHINES | PERSONAL,
    "GET /api/lookup": MACHINES,
    "GET /api/v1/tokens": MACHINES,
    "POST /api/v1/tokens": MACHINES,
    "DELETE /api/v1/tokens/<id>": MACHINES,
    "GET /api/whoami": MACHINES,
    "POST /api/logout": MACHINES,
    "POST /api/password": MACHINES,

    "GET /rooms": IDENTITIES,
    "POST /rooms": IDENTITIES,
    "GET /rooms/self": MEMBERS,
    "GET /rooms/<room>": EVERYONE - PERSONAL - {"developer"},  # the path holds the key
    "POST /rooms/rotate": ROOM_ADMINS,
    "POST /rooms/revoke": ROOM_ADMINS,
    "POST /rooms/settings": ROOM_ADMINS,
    "POST /rooms/purge": ROOM_ADMINS,
    "POST /rooms/disconnect": ROOM_ADMINS,
    "POST /api/connect/room": ROOM_ADMINS,
    "GET /rooms/tokens": ROOM_ADMINS,
    "POST /rooms/tokens": ROOM_ADMINS,
    "POST /rooms/tokens/revoke": ROOM_ADMINS,
    "GET /audit": ROOM_ADMINS,
    "DELETE /rooms": ROOM_ADMINS,

    "GET /metrics": SERVER_ADMINS,  # and the metrics token: server/test_metrics.py
    "GET /users": SERVER_ADMINS,
    "POST /users": SERVER_ADMINS,
    "POST /users/<login>/password": SERVER_ADMINS,
    "POST /users/<login>/disable": SERVER_ADMINS,
    "POST /users/<login>/enable": SERVER_ADMINS,
    "GET /admin/audit": SERVER_ADMINS,
    "POST /admin/backup": SERVER_ADMINS,
    "POST /admin/bootstrap/rotate": SERVER_ADMINS,
    "POST /admin/bootstrap/disable": SERVER_ADMINS,
    "POST /admin/bootstrap/recover": EVERYONE,  # and then only a token new to the data folder

    # Past the door, roles and scopes decide: repos/test_conventions_roles.py has that table.
    **dict.fromkeys(AGWP_ROUTES - {"GET /v1/capabilities"}, BEARERS),
    "GET /git/<owner>/<name>/info/refs": BEARERS,
    "POST /git/<owner>/<name>/git-upload-pack": BEARERS,
    "POST /git/<owner>/<name>/git-receive-pack": BEARERS,

    # Pages take the cookie alone. tests/web/test_who_sees_what.py has what each asks of its viewer.
    **{f"{route.method} {route.path}": {"browser"} for route in ROUTES if route.page},
    **dict.fromkeys([
        "GET /healthz", "GET /api/config", "GET /api/v1/openapi.json", "GET /v1/capabilities",
        "GET /openapi.json", "POST /v1/service-keys/token",
        "GET /static/<version>/<name>", "GET /reference", "GET /reference/<api>",
        "POST /auth/cli/start", "POST /auth/cli/token", "POST /auth/password",
        "GET /login", "POST /login", "GET /auth/<provider>/start", "GET /auth/<provider>/callback",
    ], EVERYONE),
}
# fmt: on
REGISTERED = [
    f"{route.method} {prefix}{route.path}" for route in ROUTES for prefix in route.prefixes
]
REFUSED_AT_THE_DOOR = {"invalid_credentials", "room_required", "room_unknown"}


async def everyones_headers(api, room):
    async def mint(subject):
        return (await as_admin(api, "POST", "/v1/credentials", subject=subject))["token"]

    people = {
        name: await add_person(api, name.replace(" ", "-"), role, repo)
        for name, role, repo in [
            ("writer", "writer", "acme/shop"),
            ("reader", "reader", "*"),
            ("stranger", "writer", "other/*"),
            ("admin", "admin", "acme/*"),
            ("server admin", "admin", "*"),
            ("revoked", "admin", "*"),
            ("disabled", "admin", "*"),
        ]
    }
    writer, browser = people["writer"], Browser(api)
    await browser.sign_in("server-admin")
    await people["revoked"].call("POST", "/api/logout")
    await as_admin(api, "POST", "/users/disabled/disable")
    await grant(api, "agent:bot", "writer")
    developer = await as_admin(api, "POST", "/rooms/tokens", room=room, developer="dev")
    tokens = {
        **{name: machine.token for name, machine in people.items()},
        "personal": (await writer.personal_token())["token"],
        "read-only": (await writer.personal_token(scopes=["read"]))["token"],
        "other repo": (await writer.personal_token(repos=["acme/other"]))["token"],
        "minted": await mint("agent:bot"),
        "minted admin": await mint("user:server-admin"),
        "bootstrap": ADMIN_TOKEN,
        "developer": developer["token"],
        "invented": "amu_" + "0" * 40,
    }
    by_ref, by_key = {"x-agentmash-room": room.ref}, {"x-agentmash-room": room.key}
    return {
        **{name: bearer(token) | by_ref for name, token in tokens.items()},
        "nobody": {},
        "ref": by_ref,
        "key": bearer(room.key),
        "other key": bearer((await api.create_room("other")).key),
        "key+developer": by_key | {"x-agentmash-token": developer["token"]},
        "key+writer": by_key | {"x-agentmash-user": writer.token},
        "browser": by_ref | {"Cookie": f"signalbox_session={browser.cookies['signalbox_session']}"},
    }


async def gets_in(api, route, headers, key):
    """Bodies are bad on purpose, and forms come from another site, so that nothing changes."""
    method, rule = route.split()
    path = re.sub(r"<[\w:]+>", "x", rule.replace("<room>", key))
    headers = headers | {"Content-Type": "application/json", "Sec-Fetch-Site": "cross-site"}
    query = {"last_event_id": "bad", "repo": "?", "role": "bad"}
    body = b"[]" if method == "POST" else None
    response = await api.http.request(method, path, params=query, content=body, headers=headers)
    assert response.status_code < 500, response.text
    if "text/html" in response.headers["content-type"]:
        return not response.headers.get("location", "").startswith("/login")
    if rule == "/metrics":
        return response.is_success
    if rule.startswith("/git/"):
        return response.status_code not in (401, 403)
    if route in ("DELETE /v1/roles", "GET /v1/service-keys") and response.status_code == 403:
        return "roles.manage" in response.text
    refused = (
        response.status_code in (401, 403) or response.json().get("code") in REFUSED_AT_THE_DOOR
    )
    return not refused


def test_every_route_is_in_the_table_once():
    assert sorted(REGISTERED) == sorted(TABLE)


@pytest.mark.parametrize("part", range(4))
async def test_who_gets_in(api, part):
    room = await api.create_room(repo="acme/shop")
    headers = await everyones_headers(api, room)
    assert set(headers) == EVERYONE
    for route in sorted(set(REGISTERED) - {"DELETE /rooms"})[part::4]:
        admitted = {name for name in headers if await gets_in(api, route, headers[name], room.key)}
        assert admitted == TABLE[route], route


async def test_grpc_has_the_same_door(api):
    headers = await everyones_headers(api, await api.create_room(repo="acme/shop"))
    codes = {}
    for name, sent in headers.items():
        try:
            await GrpcClient(api, "")("Protocol.Whoami", headers=sent)
        except Failed as failed:
            codes[name] = failed.code
    assert codes == dict.fromkeys(EVERYONE - BEARERS, "unauthenticated")


async def test_who_deletes_a_room(api):
    room = await api.create_room(repo="acme/shop")
    headers = await everyones_headers(api, room)
    for name in EVERYONE - ROOM_ADMINS:
        assert not await gets_in(api, "DELETE /rooms", headers[name], room.key), name
    for name in ROOM_ADMINS:
        room = await api.create_room(repo=f"acme/{name.replace(' ', '-')}")
        token = headers[name]["Authorization"].removeprefix("Bearer ")
        answer_of(await call_as(api, token, "DELETE", "/rooms", {"x-agentmash-room": room.ref}))
