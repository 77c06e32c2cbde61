import pytest

from edge.access.permissions import ROLES
from tests.support.people import add_person, as_admin, call_as, grant, sign_in
from tests.support.server import ADMIN_TOKEN, answer_of
from tests.support.time import START

HOUR = 3_600_000
DENIED, INVALID = (403, "permission_denied"), (400, "invalid_argument")


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


async def try_mint(api, token, **fields):
    return await call_as(api, token, "POST", "/v1/credentials", **fields)


async def mint(api, token, **fields):
    made = answer_of(await try_mint(api, token, **fields), 200)
    return made["token"], made["credential"]


async def is_live(api, token):
    return (await call_as(api, token, "GET", "/v1/whoami")).status_code == 200


async def test_a_minted_credential_acts_as_its_subject_within_its_scope(api):
    await grant(api, "agent:*", "writer", "acme/*")
    scope = {"repos": ["acme/shop"], "streams": [], "operations": ["repo.read"], "run_id": ""}
    token, made = await mint(api, ADMIN_TOKEN, subject="agent:bot", scope=scope, description="ci")
    assert made == {
        "id": made["id"],
        "subject": "agent:bot",
        "kind": "agent",
        "description": "ci",
        "scope": scope,
        "created_at_ms": START,
        "expires_at_ms": START + HOUR,
        "revoked_at_ms": 0,
        "last_used_ms": 0,
        "created_by": "user:bootstrap-admin",
    }
    assert answer_of(await call_as(api, token, "GET", "/v1/whoami")) == {
        "identity": "agent:bot",
        "kind": "agent",
        "method": "token",
        "credential_id": made["id"],
        "expires_at_ms": START + HOUR,
        "roles": ["acme/*:writer"],
        "scope": scope,
    }


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"subject": "agent:bot", "ttl_secs": 3601}, INVALID),
        ({"subject": "service:ci", "ttl_secs": 30 * 86400 + 1}, INVALID),
        ({"ttl_secs": -1}, INVALID),
        ({"ttl_secs": 10**30}, INVALID),
        ({"subject": "bot"}, INVALID),
        ({"subject": 7}, INVALID),
        ({"scope": "acme/shop"}, INVALID),
        ({"scope": ["acme/shop"]}, INVALID),
        ({"scope": {"repos": "acme/shop"}}, INVALID),
        ({"scope": {"repos": [""]}}, INVALID),
        ({"scope": {"repos": [None]}}, INVALID),
        ({"scope": {"repos": ["acme/{a,b"]}}, INVALID),
        ({"scope": {"repos": ["a/{1..999999999}"]}}, INVALID),
        ({"scope": {"operations": ["repo.*"]}}, INVALID),
        ({"scope": {"repo": ["acme/shop"]}}, INVALID),
        ({"scope": {"repos": ["{1..30}" + "*a" * 100]}}, INVALID),
        ({"subject": "user:eve#1"}, INVALID),
        ({"subject": "system:gc"}, DENIED),
    ],
)
async def test_a_bad_mint_is_refused(api, fields, error):
    assert error_of(await try_mint(api, ADMIN_TOKEN, **fields)) == error
    assert api.count("credentials") == 0


async def test_a_credential_never_outlives_the_one_that_minted_it(api, clock):
    alice = await add_person(api, "alice")
    parent, made = await mint(api, alice.token, ttl_secs=30 * 86400, scope={"repos": ["acme/*"]})
    assert made["expires_at_ms"] == START + 7 * 24 * HOUR
    child, _ = await mint(api, parent, ttl_secs=60)
    grandchild, made = await mint(api, child)
    assert (made["expires_at_ms"], made["scope"]["repos"]) == (START + 60_000, ["acme/*"])
    assert error_of(await try_mint(api, child, scope={"repos": ["*"]})) == DENIED
    clock.advance(seconds=60)
    assert [await is_live(api, token) for token in (parent, child, grandchild)] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("ending", ["/api/logout", "/users/lead/disable"])
async def test_what_a_person_minted_ends_with_their_access(api, ending):
    lead = await add_person(api, "lead", "admin")
    child, _ = await mint(api, lead.token, subject="agent:bot")
    grandchild, _ = await mint(api, child)
    answer_of(await lead.call("POST", ending))
    assert [await is_live(api, token) for token in (child, grandchild)] == [False, False]


async def test_a_delegator_gives_agents_at_most_what_it_holds(api):
    lead = await add_person(api, "lead", "delegator", "acme/*")
    shop = {"repos": ["acme/shop"]}
    token, made = await mint(api, lead.token, subject="agent:bot", scope=shop)
    assert set(made["scope"]["operations"]) == ROLES["writer"]
    for fields in [
        {"subject": "user:bob", "scope": shop},
        {"subject": "agent:bot"},
        {"subject": "agent:bot", "scope": {"repos": ["acme/shop", "other/x"]}},
        {"subject": "agent:bot", "scope": shop | {"operations": ["integrate.run"]}},
        {"subject": "agent:bot", "scope": shop | {"operations": ["credentials.delegate"]}},
    ]:
        assert error_of(await try_mint(api, lead.token, **fields)) == DENIED
    await grant(api, "agent:bot", "admin")
    assert error_of(await try_mint(api, token, subject="agent:other", scope=shop)) == DENIED


async def test_people_list_and_revoke_their_own_and_those_that_they_manage(api):
    lead, bob = await add_person(api, "lead", "delegator", "acme/*"), await add_person(api, "bob")
    _, bobs = await mint(api, bob.token)
    _, wide = await mint(api, ADMIN_TOKEN, subject="agent:wide")
    token, bot = await mint(api, lead.token, subject="agent:bot", scope={"repos": ["acme/x"]})
    child, _ = await mint(api, token)

    async def subjects(person, **query):
        listed = answer_of(await person.call("GET", "/v1/credentials", **query))
        return [credential["subject"] for credential in listed["credentials"]]

    assert await subjects(bob) == await subjects(bob, subject="*") == ["user:bob"]
    assert await subjects(lead, subject="*") == ["agent:bot"] * 2
    assert error_of(await lead.call("GET", "/v1/credentials", subject="user:bob")) == DENIED
    for others in (bobs, wide):
        assert error_of(await lead.call("DELETE", f"/v1/credentials/{others['id']}")) == (
            404,
            "not_found",
        )
    revoked = [
        answer_of(await lead.call("DELETE", f"/v1/credentials/{bot['id']}")) for _ in range(2)
    ]
    assert revoked == [{"revoked": True}, {"revoked": False}]
    assert not await is_live(api, child)
    assert await subjects(lead, subject="*") == []
    assert await subjects(lead, subject="*", include_revoked="true") == ["agent:bot"] * 2


async def test_a_scope_limits_a_room_admin_too(api):
    room = await api.create_room(repo="acme/shop")
    await as_admin(api, "POST", "/v1/roles", subject="service:ops", role="admin")
    for scope, status in [
        ({}, 200),
        ({"repos": ["acme/x"]}, 403),
        ({"operations": ["repo.read"]}, 403),
    ]:
        token, _ = await mint(api, ADMIN_TOKEN, subject="service:ops", scope=scope)
        response = await call_as(api, token, "GET", "/audit", room=room.ref)
        assert response.status_code == status


@pytest.mark.parametrize("role", ["admin", "delegator"])
async def test_what_was_minted_for_another_ends_with_the_minters_role(api, role):
    lead, shop = await add_person(api, "lead", role, "acme/shop"), {"repos": ["acme/shop"]}
    child, _ = await mint(api, lead.token, subject="agent:bot", scope=shop)
    grandchild, _ = await mint(api, child)
    as_bootstrap = await try_mint(api, lead.token, subject="user:bootstrap-admin", scope=shop)
    assert (error_of(as_bootstrap), await is_live(api, grandchild)) == (DENIED, True)
    await as_admin(api, "DELETE", "/v1/roles", subject="user:lead", role=role, repo="acme/shop")
    assert [await is_live(api, token) for token in (child, grandchild)] == [False, False]


async def test_minting_for_a_subject_gives_no_hold_on_its_credentials_elsewhere(api):
    lead = await add_person(api, "lead", "delegator", "acme/shop")
    _, other = await mint(api, ADMIN_TOKEN, subject="agent:bot", scope={"repos": ["secret/x"]})
    token, own = await mint(api, lead.token, subject="agent:bot", scope={"repos": ["acme/shop"]})
    listed = answer_of(await call_as(api, token, "GET", "/v1/credentials"))["credentials"]
    assert [credential["id"] for credential in listed] == [own["id"]]
    assert (
        await call_as(api, token, "DELETE", f"/v1/credentials/{other['id']}")
    ).status_code == 404


async def test_signing_in_again_keeps_what_was_minted_until_a_logout_everywhere(api):
    old = await add_person(api, "alice")
    token, _ = await mint(api, old.token)
    new = await sign_in(api, "alice")
    await old.call("POST", "/api/logout", keep_minted=True)
    assert [await is_live(api, each) for each in (old.token, token)] == [False, True]
    await new.call("POST", "/api/logout", all=True)
    assert not await is_live(api, token)
