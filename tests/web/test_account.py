import re
import subprocess
from functools import partial

import trio

from tests.support.browser import expect
from tests.support.people import PASSWORD, add_person, poll, try_password
from tests.support.process import clean_environment
from tests.support.server import answer_of, bearer


async def test_a_login_code_is_approved_by_keyboard_after_signing_in(api, window):
    await add_person(api, "alice")
    started = answer_of(await api.http.post("/auth/cli/start", json={"global": True}))
    tab = await window.open(started["verify_url"])
    await expect(tab.get_by_label("Name")).to_be_focused()
    await tab.keyboard.type("alice")
    await tab.keyboard.press("Tab")
    await tab.keyboard.type(f"{PASSWORD}\n")
    await expect(tab.get_by_label("Code")).to_be_focused()
    await tab.check("approve")
    await tab.keyboard.type(f"{started['code']}\n")
    await tab.shows("The machine is signed in as alice")
    assert answer_of(await poll(api, started), 200)["developer"] == "alice"

    await tab.get_by_label("Account: alice").press("Enter")
    await tab.submit("Sign out")
    await tab.shows("You are signed out.")
    await tab.goto("/keys")
    assert tab.url == f"{api.url}/login?next=%2Fkeys"


async def test_changing_a_password_and_signing_out_everywhere(api, as_alice):
    as_alice.allow("status of 40")
    tab = await as_alice.open("/account")
    await tab.check("account")
    new = {"Current password": PASSWORD, "New password": "a better one"}
    await tab.submit("Change password", new | {"The new one again": "a bitter one"})
    await tab.shows("not typed the same both times")
    new["The new one again"] = "a better one"
    await tab.submit("Change password", new | {"Current password": "wrong"})
    await tab.shows("password is wrong")
    await tab.submit("Change password", new)
    await tab.shows("Your password is changed")
    token = answer_of(await try_password(api, "alice", "a better one"))["token"]

    await tab.confirm("Sign out everywhere", "Sign out everywhere")
    await tab.shows("You are signed out everywhere.")
    assert (await api.http.get("/api/whoami", headers=bearer(token))).status_code == 401


async def test_a_token_is_shown_once_with_calls_that_work(api, as_alice, shop, tmp_path):
    await api.create_room("Other", repo="acme/other")
    await shop.edit("bob", "README.md")
    await as_alice.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab = await as_alice.open("/keys")
    await tab.shows("signalbox token create")
    await tab.check("keys-empty")
    await tab.get_by_label("Read only").check()
    await tab.submit("Create token", {"Name": "nightly report", "Repositories": "Acme/Shop,"})
    await tab.check("keys")
    await tab.button("Copy the token").click()
    await expect(tab.button("Copy the token")).to_have_text("Copied")
    token = await tab.evaluate("navigator.clipboard.readText()")
    assert re.fullmatch(r"amp_\w+", token)

    _, *calls = await tab.locator(".secret pre").all_text_contents()
    assert (len(calls), shop.ref in calls[1]) == (2, True)
    shell = partial(subprocess.run, env=clean_environment(tmp_path), capture_output=True, text=True)
    printed = (await trio.to_thread.run_sync(shell, ["sh", "-c", "\n".join(calls)])).stdout
    for expected in ('"scopes":["read"]', '"developers":[{"developer":"bob"', '"conflict":true'):
        assert expected in printed

    await tab.reload()
    assert (token in await tab.content(), tab.url) == (False, f"{api.url}/keys")
    await tab.follow(tab.button("Revoke nightly report"))
    await tab.check("confirm")
    await tab.follow(tab.link("Cancel"))
    assert (await api.http.get("/api/v1/me", headers=bearer(token))).status_code == 200
    await tab.confirm("Revoke nightly report", "Revoke token")
    await tab.shows("No tokens yet")
    assert (await api.http.get("/api/v1/me", headers=bearer(token))).status_code == 401
