"""People and their tokens, from the real provider through the real server."""

import httpx
import pytest
import trio

from tests.support.oidc.idp import (
    ALICE,
    BOB,
    CLIENT_ID,
    CLIENT_SECRET,
    DISCOVERY,
    OUTSIDER,
    REDIRECT_URI,
)
from tests.support.people import Browser, add_person, as_admin, call_as, grant, sign_in
from tests.support.server import answer_of, refusal_of, serving
from tests.support.time import eventually

pytest_plugins = ["tests.support.oidc.fixtures"]

START = "/auth/oidc/start"
AUDIENCE = "https://signalbox.test/v1"


@pytest.fixture
async def api(tmp_path, clock, idp):
    oidc = idp.settings(audiences=[CLIENT_ID, AUDIENCE], label="Company ID")
    async with serving(tmp_path / "data", clock, oidc=oidc) as api:
        idp.configure(client={"redirect_uris": [f"{api.url}/auth/oidc/callback", REDIRECT_URI]})
        yield api


async def way_back(idp, browser, subject=ALICE):
    started = await browser.request("GET", START)
    return idp.approve(started.headers["location"], subject)


async def machine_of(api, idp, subject=ALICE):
    browser = Browser(api)
    await browser.request("GET", await way_back(idp, browser, subject))
    return await browser.approve_machine()


async def is_signed_in(browser):
    return (await browser.request("GET", "/auth/cli")).status_code == 200


async def whoami(api, token):
    return await call_as(api, token, "GET", "/v1/whoami")


async def roles_of(api, token):
    return sorted(answer_of(await whoami(api, token)).get("roles", []))


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


async def test_a_browser_signs_in_and_approves_a_machine(api, idp, clock):
    browser = Browser(api)
    form = await browser.request("GET", "/login")
    assert START in form.text
    assert "Company ID" in form.text
    assert idp.count(DISCOVERY) == 0

    started = await browser.request("GET", START)
    assert started.status_code == 303
    assert started.headers["location"].startswith(f"{idp.issuer}/auth?")
    assert "HttpOnly" in started.headers["set-cookie"]
    assert not await is_signed_in(browser)

    back = await browser.request("GET", idp.approve(started.headers["location"]))
    assert (back.status_code, back.headers["location"]) == (303, "/")
    machine = await browser.approve_machine()
    assert answer_of(await whoami(api, machine.token))["identity"] == "user:alice"


async def test_the_way_back_works_only_in_the_browser_that_set_out(api, idp, clock):
    browser, bystander = Browser(api), Browser(api)
    url = await way_back(idp, browser)
    assert (await bystander.request("GET", url)).status_code == 401
    await bystander.request("GET", START)
    assert (await bystander.request("GET", url)).status_code == 401
    assert not await is_signed_in(bystander)
    assert idp.count("/token") == 0
    await browser.request("GET", url)
    assert await is_signed_in(browser)


async def test_the_providers_refusal_is_shown(api, idp, clock):
    browser = Browser(api)
    url = httpx.URL((await browser.request("GET", START)).headers["location"])
    back = await browser.request("GET", idp.approve(url.copy_add_param("prompt", "none")))
    assert back.status_code == 403
    assert "login_required" in back.text


async def test_a_bearer_is_the_same_person_until_it_expires(api, idp, clock):
    await machine_of(api, idp)
    token = idp.issue_tokens(resource=AUDIENCE)["access_token"]
    caller = answer_of(await whoami(api, token))
    assert (caller["identity"], caller["method"]) == ("user:alice", "oidc")
    clock.now = caller["expires_at_ms"]
    assert error_of(await whoami(api, token)) == (401, "unauthenticated")


async def test_a_bearer_opens_no_room_even_for_an_admin(api, idp, room, clock):
    await grant(api, "group:staff", "admin")
    headers = {"x-agentmash-room": room.ref}
    answer = await call_as(api, idp.token(clock), "GET", "/api/v1/claims", headers=headers)
    assert refusal_of(answer)[0] == 401


async def test_disabling_an_account_stops_its_bearer_and_its_sign_in(api, idp, clock):
    token = idp.token(clock)
    answer_of(await whoami(api, token))
    await as_admin(api, "POST", "/users/alice/disable")
    assert error_of(await whoami(api, token)) == (401, "unauthenticated")
    browser = Browser(api)
    assert (await browser.request("GET", await way_back(idp, browser))).status_code == 403


async def test_groups_give_roles_and_a_later_sign_in_takes_them_away(api, idp, clock):
    await grant(api, "group:staff", "reader")
    await grant(api, "group:platform", "writer", "acme/*")
    alice, bob = await machine_of(api, idp), await machine_of(api, idp, BOB)
    for token in (alice.token, idp.token(clock)):
        assert await roles_of(api, token) == ["*:reader", "acme/*:writer"]
    for token in (bob.token, idp.token(clock, BOB)):
        assert await roles_of(api, token) == ["*:reader"]

    idp.describe(ALICE, preferred_username="alice", groups=["staff"])
    await machine_of(api, idp)
    assert await roles_of(api, alice.token) == ["*:reader"]


async def test_a_person_outside_the_allowed_groups_gets_no_account(api, idp, clock):
    browser = Browser(api)
    back = await browser.request("GET", await way_back(idp, browser, OUTSIDER))
    assert back.status_code == 403
    assert "none of the groups" in back.text
    assert not await is_signed_in(browser)
    assert error_of(await whoami(api, idp.token(clock, OUTSIDER))) == (403, "permission_denied")
    assert api.count("accounts") == 0


async def test_a_local_account_with_the_same_name_is_not_taken_over(api, idp, clock):
    await add_person(api, "alice", "admin")
    namesake = await machine_of(api, idp)
    assert namesake.login == "alice+oidc"
    assert await roles_of(api, namesake.token) == await roles_of(api, idp.token(clock)) == []
    assert await roles_of(api, (await sign_in(api, "alice")).token) == ["*:admin"]


async def test_a_renamed_person_keeps_their_account_from_the_names_next_owner(api, idp, clock):
    await machine_of(api, idp)
    await grant(api, "user:alice", "admin")
    idp.describe(ALICE, preferred_username="alicia", groups=["staff"])
    renamed = await machine_of(api, idp)
    assert (renamed.login, await roles_of(api, renamed.token)) == ("alice", ["*:admin"])
    idp.describe(BOB, preferred_username="alice", groups=["staff"])
    successor = await machine_of(api, idp, BOB)
    assert (successor.login, await roles_of(api, successor.token)) == ("alice+oidc", [])


async def test_a_hung_provider_holds_up_only_those_who_need_it(api, idp, room, clock):
    await add_person(api, "dana")
    idp.fail("hang")
    answers = []

    async def wait_for(call, *arguments):
        answers.append(await call(*arguments))

    async with trio.open_nursery() as nursery:
        for _ in range(10):
            nursery.start_soon(wait_for, Browser(api).request, "GET", START)
            nursery.start_soon(wait_for, whoami, api, idp.token(clock))
        await eventually(lambda: idp.count(DISCOVERY))
        await room.edit("erin")
        assert "erin" in str(await room.check("dana"))
        assert (await sign_in(api, "dana")).login == "dana"
        assert not answers
        clock.advance(seconds=10)
    assert [answer.status_code for answer in answers] == [503] * 20
    assert all("did not answer within 10 seconds" in answer.text for answer in answers)


async def test_no_secret_reaches_the_log(api, idp, clock, caplog):
    caplog.set_level("DEBUG", "signalbox")
    browser, token = Browser(api), idp.token(clock)
    url = await way_back(idp, browser)
    await browser.request("GET", url)
    await whoami(api, token)
    await whoami(api, token[:-4])
    logged = repr([vars(record) for record in caplog.records])
    assert "/auth/" in logged
    for secret in (url.params["code"], token.split(".")[1], CLIENT_SECRET):
        assert secret not in logged
