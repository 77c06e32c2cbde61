import re

import pytest

from edge.access import login_codes
from tests.support.people import Browser, Machine, add_person, alert_in, as_admin, poll, sign_in
from tests.support.server import RoomClient, answer_of, refusal_of


@pytest.fixture
async def browser(api):
    await add_person(api, "alice")
    browser = Browser(api)
    assert (await browser.sign_in("alice")).headers["location"] == "/"
    return browser


async def start(api, **options):
    return answer_of(await api.http.post("/auth/cli/start", **options), 201)


async def test_a_typed_code_signs_the_waiting_machine_in_once(api, browser):
    started = await start(api, json={"global": True, "alias": "ali"})
    assert re.fullmatch(r"[A-Z2-9]{4}-[A-Z2-9]{4}", started["code"])
    assert (started["verify_url"], started["expires_in"]) == (f"{api.url}/auth/cli", 600)
    assert answer_of(await poll(api, started), 202) == {"status": "pending"}

    as_typed = f" {started['code'].lower().replace('-', ' ')} "
    assert "Approved" in (await browser.request("POST", "/auth/cli", code=as_typed)).text
    machine = Machine(api, answer_of(await poll(api, started), 200))
    assert answer_of(await machine.call("GET", "/api/whoami")) == {
        "login": "alice",
        "connected": [],
    }
    assert (await poll(api, started)).status_code == 404


async def test_a_code_can_be_denied_and_expires(api, browser, clock):
    denied, late = await start(api), await start(api)
    await browser.request("POST", "/auth/cli", code=denied["code"], decision="deny")
    assert (await browser.request("POST", "/auth/cli", code=denied["code"])).status_code == 404
    assert refusal_of(await poll(api, denied)) == (403, "denied")
    clock.advance(seconds=600)
    assert "expired" in alert_in(await browser.request("POST", "/auth/cli", code=late["code"]))
    assert (await poll(api, late)).status_code == 404


async def test_codes_cannot_be_guessed_or_piled_up(api, browser, monkeypatch):
    statuses = [
        (await browser.request("POST", "/auth/cli", code="x")).status_code for _ in range(11)
    ]
    assert statuses == [404] * 10 + [429]
    monkeypatch.setattr(login_codes, "MOST_WAITING_AT_ONE_ADDRESS", 1)
    await start(api)
    assert refusal_of(await api.http.post("/auth/cli/start")) == (429, "rate_limited")


async def test_with_a_room_key_the_code_gives_a_verified_developer_token(api, browser, room):
    await room.configure(token_mode="github")
    started = await start(api, json={"alias": "ali"}, headers={"x-agentmash-room": room.key})
    await browser.request("POST", "/auth/cli", code=started["code"])
    ready = answer_of(await poll(api, started))
    assert (ready["scope"], ready["room_ref"], ready["token"][:4]) == ("room", room.ref, "amt_")
    client = RoomClient(api, room.key, room.ref)
    await client.edit("anyone", headers={"x-agentmash-token": ready["token"]})
    assert (await room.read("/events"))["events"][0]["developer"] == "alice"


@pytest.mark.parametrize(
    "headers",
    [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://elsewhere.test"}, {"Origin": "null"}],
)
async def test_another_site_cannot_send_the_forms(api, browser, headers):
    started = await start(api)
    for path in ("/auth/cli", "/login", "/logout"):
        response = await browser.request("POST", path, headers, code=started["code"])
        assert (response.status_code, "cross_site" in response.text) == (403, True)
    assert (await poll(api, started)).status_code == 202
    own = await browser.request("POST", "/auth/cli", {"Origin": api.url}, code=started["code"])
    assert own.status_code == 200


async def test_the_sign_in_page_keeps_text_as_text_and_its_cookie_from_scripts(api, browser, clock):
    failed = await Browser(api).sign_in('"><script>', "wrong")
    assert (failed.status_code, "<script>" in failed.text) == (401, False)
    assert "default-src 'none'" in failed.headers["Content-Security-Policy"]
    cookie = (await Browser(api).sign_in("alice")).headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=Lax" in cookie, "Secure" in cookie) == (
        True,
        True,
        False,
    )
    clock.advance(hours=12)
    assert (await browser.request("GET", "/auth/cli")).headers["location"].startswith("/login")


async def test_logging_out_ends_one_machine_or_all(api, browser):
    first, second, third = [await sign_in(api, "alice") for _ in range(3)]
    tool = await first.personal_token()
    assert answer_of(await first.call("POST", "/api/logout")) == {"ok": True, "revoked": 1}
    assert refusal_of(await first.call("GET", "/api/whoami")) == (401, "signed_out")
    assert answer_of(await second.call("POST", "/api/logout", all=True))["revoked"] == 3
    assert refusal_of(await third.call("GET", "/api/whoami")) == (401, "signed_out")
    assert (await browser.request("GET", "/auth/cli")).status_code == 303
    answer_of(
        await api.http.get("/api/v1/me", headers={"Authorization": f"Bearer {tool['token']}"})
    )


async def test_an_approval_does_not_outlast_a_new_password(api, browser):
    started = await start(api)
    await browser.request("POST", "/auth/cli", code=started["code"])
    await as_admin(api, "POST", "/users/alice/password", password="a new password")
    assert refusal_of(await poll(api, started)) == (403, "denied")
