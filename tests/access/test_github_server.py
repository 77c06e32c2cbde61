"""Signing in with GitHub, through the real server."""

import httpx
import pytest
import trio

from tests.support.github import CLIENT_SECRET, error, standing_in
from tests.support.people import Browser, add_person, as_admin, call_as, sign_in
from tests.support.server import ADMIN_TOKEN, answer_of, refusal_of, serving
from tests.support.streams import following, open_sse, open_websocket
from tests.support.time import eventually

OK = 200, None
KEY_IS_PUBLIC = 403, "room_key_public"


@pytest.fixture
async def github():
    async with standing_in() as github:
        yield github


@pytest.fixture
async def api(tmp_path, clock, github):
    async with serving(tmp_path / "data", clock, github=github.settings()) as api:
        yield api


async def consent(browser, github, user):
    """The address that GitHub sends the browser back to."""
    started = await browser.request("GET", "/auth/github/start")
    return github.authorize(started.headers["location"], user)


async def try_github(browser, github, user):
    return await browser.request("GET", await consent(browser, github, user))


async def machine_of(api, github, user):
    browser = Browser(api)
    returned = await try_github(browser, github, user)
    assert returned.status_code == 303, returned.text
    return await browser.approve_machine()


async def is_signed_in(browser):
    return (await browser.request("GET", "/auth/cli")).status_code == 200


async def outcome(room):
    return refusal_of(await room.get("/check", developer="someone", file_path="a.py"))


async def connect(room, repo):
    headers = {"x-agentmash-room": room.ref}
    return await call_as(room.api, ADMIN_TOKEN, "POST", "/api/connect/room", headers, repo=repo)


async def accounts(api):
    users = (await as_admin(api, "GET", "/users"))["users"]
    return {user["login"]: user["provider"] for user in users}


async def test_a_browser_signs_in_and_approves_a_machine(api, github, tmp_path):
    browser = Browser(api)
    start = "/auth/github/start?next=%2Fkeys"
    assert start in (await browser.request("GET", "/login?next=/keys")).text
    started = await browser.request("GET", start)
    assert started.status_code == 303
    assert "HttpOnly" in started.headers["set-cookie"]
    assert not await is_signed_in(browser)

    callback = github.authorize(started.headers["location"], github.user("Alice"))
    assert callback.copy_with(query=None) == f"{api.url}/auth/github/callback"
    assert (await browser.request("GET", callback)).headers["location"] == "/keys"
    machine = await browser.approve_machine()
    assert answer_of(await machine.call("GET", "/api/whoami"))["login"] == "alice"

    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir() if path.is_file())
    assert b"alice" in stored
    assert not [secret for secret in (CLIENT_SECRET, *github.tokens) if secret.encode() in stored]


async def test_a_callback_works_only_in_the_browser_that_started_it(api, github):
    callback = await consent(Browser(api), github, github.user("alice"))
    other = Browser(api)
    assert (await other.request("GET", callback)).status_code == 401
    await other.request("GET", "/auth/github/start")
    assert (await other.request("GET", callback)).status_code == 401
    assert github.requests == []


async def test_declining_on_github_is_explained(api, github):
    browser = Browser(api)
    callback = await consent(browser, github, github.user("alice"))
    declined = callback.copy_remove_param("code").copy_set_param("error", "access_denied")
    page = await browser.request("GET", declined)
    assert page.status_code == 403
    assert "access_denied" in page.text


async def test_an_outsider_gets_no_account_even_with_push_access(api, github):
    browser, outsider = Browser(api), github.user("mallory", "rival")
    github.repo("acme/shop", outsider)
    page = await try_github(browser, github, outsider)
    assert page.status_code == 403
    assert "member of an organisation" in page.text
    assert not await is_signed_in(browser)
    assert await accounts(api) == {}


async def test_push_access_opens_the_room_and_gives_no_role(api, github):
    alice, bob = github.user("alice"), github.user("bob")
    github.repo("Acme/Shop", alice, readers=[bob])
    room = await api.create_room(repo="acme/shop")
    pusher, reader = await machine_of(api, github, alice), await machine_of(api, github, bob)

    found = answer_of(await pusher.call("GET", "/api/lookup", repo="ACME/shop"))
    assert found["room_ref"] == room.ref
    await pusher.by_ref(room).edit("whoever")
    assert [holder["developer"] for holder in (await room.check("carol"))["holders"]] == ["alice"]
    assert await outcome(pusher.by_ref(room, (await pusher.personal_token())["token"])) == OK

    identity = answer_of(await pusher.call("GET", "/v1/whoami"))
    assert (identity["identity"], identity.get("roles", [])) == ("user:alice", [])
    rotation = await api.http.post("/rooms/rotate", json={}, headers=pusher.by_ref(room).headers)
    assert rotation.status_code == 403

    assert await outcome(reader.by_ref(room)) == (403, "forbidden")
    hidden = await reader.call("GET", "/api/lookup", repo="acme/shop")
    assert (refusal_of(hidden), hidden.json()["can_push"]) == ((404, "not_connected"), False)


@pytest.mark.parametrize("open_stream", [open_sse, open_websocket])
async def test_lost_push_access_takes_hold_at_the_next_sign_in(api, github, open_stream):
    alice = github.user("alice")
    repo, room = github.repo("acme/shop", alice), await api.create_room(repo="acme/shop")
    inside = (await machine_of(api, github, alice)).by_ref(room)
    async with following(inside, open_stream) as stream:
        repo.pushers.clear()
        assert await outcome(inside) == OK
        await try_github(Browser(api), github, alice)
        assert await outcome(inside) == (403, "forbidden")
        assert await stream.frame() == {"type": "close", "code": 4001}


async def test_push_access_is_trusted_for_seven_days(api, github, clock):
    alice = github.user("alice")
    github.repo("acme/shop", alice)
    room = await api.create_room(repo="acme/shop")
    inside = (await machine_of(api, github, alice)).by_ref(room)
    clock.advance(days=6, hours=23)
    assert await outcome(inside) == OK
    clock.advance(hours=2)
    assert await outcome(inside) == (401, "reauth")
    await try_github(Browser(api), github, alice)
    assert await outcome(inside) == OK


@pytest.mark.parametrize("visibility", ["public", "private"])
async def test_a_fork_is_named_as_one_and_cannot_be_connected(api, github, room, visibility):
    alice = github.user("alice")
    github.repo("alice/shop", alice, fork=True, visibility=visibility)
    machine = await machine_of(api, github, alice)
    found = await machine.call("GET", "/api/lookup", repo="alice/shop")
    assert (refusal_of(found), found.json()["fork"]) == ((404, "not_connected"), True)
    assert refusal_of(await connect(room, "alice/shop")) == (409, "fork")


async def test_a_public_repositorys_key_works_only_beside_a_pusher(api, github, room):
    alice, bob = github.user("alice"), github.user("bob")
    github.repo("acme/site", alice, visibility="public")
    answer_of(await connect(room, "acme/site"))
    alone = await room.get("/check", developer="someone", file_path="a.py")
    assert (refusal_of(alone), alone.json()["repo"]) == (KEY_IS_PUBLIC, "acme/site")

    pusher, other = await machine_of(api, github, alice), await machine_of(api, github, bob)
    asked = len(github.requests)
    assert await outcome(other.beside_key(room)) == KEY_IS_PUBLIC
    assert await outcome(pusher.beside_key(room)) == OK
    assert len(github.requests) == asked


async def test_an_internal_repositorys_key_works_alone(api, github):
    alice = github.user("alice")
    github.repo("acme/tools", alice, visibility="internal")
    room = await api.create_room(repo="acme/tools")
    await machine_of(api, github, alice)
    assert await outcome(room) == OK


async def test_a_repository_that_turns_public_closes_its_key_within_the_hour(api, github, clock):
    repo, room = github.repo("acme/shop"), await api.create_room(repo="acme/shop")
    async with following(room) as stream:
        repo.visibility = "public"
        clock.advance(hours=1)
        assert await stream.frame() == {"type": "close", "code": 4001}
    assert await outcome(room) == KEY_IS_PUBLIC

    github.faults["/repos/"] = error(502, "Server Error")
    await api.services.access.refresh_repositories()
    assert await outcome(room) == KEY_IS_PUBLIC

    github.faults.clear()
    repo.visibility = "private"
    await api.services.access.refresh_repositories()
    assert await outcome(room) == OK


async def test_a_room_is_not_connected_while_github_cannot_say(api, github, room):
    github.calls_left[None] = 0
    refused = await connect(room, "acme/site")
    assert (refusal_of(refused), refused.headers["retry-after"]) == ((503, "unavailable"), "900")
    assert (await room.unversioned().read("/rooms/self"))["repo"] is None


async def test_a_local_account_of_the_same_name_is_not_taken_over(api, github):
    await add_person(api, "alice", "admin")
    namesake = github.user("alice")
    github.repo("acme/shop", namesake)
    newcomer = await machine_of(api, github, namesake)
    assert await accounts(api) == {"alice": "local", newcomer.login: "github"}
    assert not answer_of(await newcomer.call("GET", "/v1/whoami")).get("roles")
    assert answer_of(await (await sign_in(api, "alice")).call("GET", "/v1/whoami"))["roles"]


async def test_an_account_follows_the_person_and_not_their_name(api, github):
    alice = github.user("alice")
    github.repo("acme/shop", alice)
    room = await api.create_room(repo="acme/shop")
    await machine_of(api, github, alice)
    alice.login = "alice-smith"
    successor = await machine_of(api, github, github.user("alice"))
    renamed = await machine_of(api, github, alice)

    assert await accounts(api) == {"alice": "github", successor.login: "github"}
    assert (renamed.login, await outcome(renamed.by_ref(room))) == ("alice", OK)
    assert await outcome(successor.by_ref(room)) == (403, "forbidden")


async def test_a_sign_in_that_fails_halfway_takes_no_access_away(api, github):
    alice = github.user("alice")
    github.repo("acme/shop", alice)
    room = await api.create_room(repo="acme/shop")
    machine = await machine_of(api, github, alice)
    github.faults["/user/repos"] = httpx.Response(429, headers={"retry-after": "30"})
    page = await try_github(Browser(api), github, alice)
    assert page.status_code == 503
    assert "30 s" in page.text
    assert await outcome(machine.by_ref(room)) == OK


async def hang(stream):
    await trio.sleep_forever()


async def test_github_hanging_holds_up_nobody_else(api, github, clock):
    alice = github.user("alice")
    github.repo("acme/shop", alice)
    room = await api.create_room(repo="acme/shop")
    machine = await machine_of(api, github, alice)
    github.faults["/"] = hang
    github.requests.clear()
    pages = []

    async def wait_for_github():
        pages.append(await try_github(Browser(api), github, alice))

    async with trio.open_nursery() as nursery:
        for _ in range(10):
            nursery.start_soon(wait_for_github)
        await eventually(lambda: len(github.requests) == 10)
        await machine.by_ref(room).edit("alice")
        assert (await room.check("carol"))["conflict"]
        assert (await add_person(api, "bob")).login == "bob"
        assert pages == []
        clock.advance(seconds=10)
    assert [(page.status_code, "in time" in page.text) for page in pages] == [(503, True)] * 10


async def test_a_name_outside_the_allowed_organisations_opens_no_room(api, github):
    bob, room = github.user("bob"), await api.create_room(repo="payments/core")
    github.repo("payments/core", bob)
    assert await outcome((await machine_of(api, github, bob)).by_ref(room)) == (403, "forbidden")


async def test_one_address_cannot_make_the_server_call_github_without_end(api):
    browser = Browser(api)
    started = await browser.request("GET", "/auth/github/start")
    state = httpx.URL(started.headers["location"]).params["state"]
    callback = f"/auth/github/callback?state={state}&code=invented"
    statuses = [(await browser.request("GET", callback)).status_code for _ in range(31)]
    assert statuses == [401] * 30 + [429]


async def test_someone_who_left_the_organisation_goes_quiet_at_their_next_try(api, github):
    alice, room = github.user("alice"), await api.create_room(repo="acme/shop")
    github.repo("acme/shop", alice)
    machine = await machine_of(api, github, alice)
    alice.memberships.clear()
    assert (await try_github(Browser(api), github, alice)).status_code == 403
    assert await outcome(machine.by_ref(room)) == (401, "reauth")


async def test_a_name_that_had_to_be_tidied_does_not_collect_anothers_roles(api, github):
    await as_admin(api, "POST", "/v1/roles", subject="user:zed", role="admin")
    assert (await machine_of(api, github, github.user("zed-"))).login == "zed+github"
