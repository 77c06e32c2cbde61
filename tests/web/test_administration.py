from edge.access.permissions import ROLES
from edge.common.times import MINUTE
from tests.support.agwp import REPO, HttpClient
from tests.support.browser import expect
from tests.support.people import as_admin, try_password
from tests.support.server import ADMIN_TOKEN, RoomClient, answer_of, bearer
from tests.web.scenes import PUBLIC_KEY


async def test_people_and_their_roles(api, as_alice):
    as_alice.allow("status of 40")
    tab = await as_alice.open("/admin")
    bob = {"Name": "Bob", "First password": "his first password"}
    await tab.submit("Add person", bob)
    await tab.shows("bob can sign in")
    await tab.submit("Add person", bob)
    await tab.shows("There is already an account named bob.")
    await expect(tab.get_by_role("textbox", name="Name")).to_have_value("Bob")
    assert "his first password" not in await tab.content()

    await tab.follow(tab.link("Set password of bob"))
    await tab.check("set-password")
    await tab.submit("Set password", {"New password": "his second password"})
    await tab.confirm("Disable bob", "Disable account")
    assert (await try_password(api, "bob", "his second password")).status_code == 403
    await tab.check("people")
    await tab.submit("Enable bob")
    answer_of(await try_password(api, "bob", "his second password"))

    await tab.follow(tab.link("Roles"))
    await tab.submit("Grant role", {"Who": "bob", "Repositories": "acme/*"})
    [granted] = (await as_admin(api, "GET", "/v1/roles", subject="user:bob"))["bindings"]
    assert (granted["role"], granted["repo"]) == ("writer", "acme/*")
    await tab.check("roles")
    await tab.confirm("Revoke writer from user:bob", "Revoke role")
    assert (await as_admin(api, "GET", "/v1/roles", subject="user:bob"))["bindings"] == []

    await tab.follow(tab.link("Audit log"))
    await expect(tab.locator("tbody tr").first).to_contain_text("role.revoke")
    await tab.check("audit")
    await tab.goto("/admin/audit-log?limit=1")
    await tab.follow(tab.link("Older entries"))
    await expect(tab.locator("tbody tr").first).to_contain_text("role.grant")


async def test_credentials_and_service_keys(api, as_alice, shop):
    tab = await as_alice.open("/admin/credentials")
    await tab.shows("signalbox key enrol")
    await tab.check("credentials-empty")
    admin, scope = HttpClient(api, ADMIN_TOKEN), {"repos": [REPO]}
    await admin("Admin.GrantRole", subject="agent:indexer", role="writer", repo=REPO)
    await admin("Admin.EnrolServiceKey", subject="service:ci", public_key=PUBLIC_KEY, scope=scope)
    await tab.get_by_label("Lasts").select_option("15 minutes")
    await tab.get_by_label("May do").select_option("Only read")
    wanted = {"For": " agent:indexer", "Repositories": "Acme/Shop, acme/{a,b}", "Streams": "main"}
    await tab.submit("Mint credential", wanted)
    token = await tab.locator(".secret pre").first.text_content()
    assert (await admin.using(token)("Repository.List"))["repos"] == []
    [minted] = (await admin("Admin.ListCredentials", subject="*"))["credentials"]
    assert minted["expires_at_ms"] - minted["created_at_ms"] == 15 * MINUTE
    reach = [minted["scope"][name] for name in ("repos", "streams", "operations")]
    assert reach == [[REPO, "acme/{a,b}"], ["main"], sorted(ROLES["reader"])]
    await tab.check("credentials")
    # Playwright turns off the cache behind the Back button. This is how a page enters it.
    await tab.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    assert token not in await tab.content() + tab.url
    await tab.confirm("Revoke the credential of agent:indexer", "Revoke credential")
    assert (await api.http.get("/v1/whoami", headers=bearer(token))).status_code == 401
    await tab.confirm("Revoke the key of service:ci", "Revoke credential")
    assert (await admin("Admin.ListServiceKeys"))["keys"] == []

    await admin("Repository.Create", name=REPO)
    await tab.follow(tab.link("Rooms and policies"))
    await expect(tab.link(f"Policy of {REPO}")).to_have_attribute("href", f"/repos/{REPO}/policy")
    await tab.check("places")


async def test_a_rooms_settings_key_and_tokens(api, as_alice, shop):
    tab = await as_alice.open(f"/r/{shop.ref}/settings")
    await tab.get_by_label("Strict").check()
    await tab.get_by_label("Remember unmerged work").uncheck()
    await tab.submit("Save settings")
    [saved] = (await as_admin(api, "GET", "/audit", room=shop, limit=1))["entries"]
    assert saved["detail"] == {"strict": True, "branch_memory": False}
    await tab.get_by_label("Strict").uncheck()
    await tab.get_by_label("Days of history").fill("1")
    await tab.confirm("Save settings", "Save and erase")
    room = await shop.read("/room")
    assert (room["strict"], room["branch_memory"], room["retention_days"]) == (False, "off", 1)

    await tab.submit("Issue token", {"Developer's name": "dora"})
    token = {"x-agentmash-token": await tab.locator(".secret pre").text_content()}
    await shop.edit("anyone", headers=token)
    await tab.check("room-settings")
    await tab.confirm("Revoke dora", "Revoke token")
    assert (await shop.get("/room", headers=token)).status_code == 401

    await tab.confirm("Replace key", "Replace key")
    renewed = RoomClient(api, await tab.locator(".secret pre").first.text_content(), shop.ref)
    await tab.shows("The old key stops working in 3 days.")
    assert [(await each.get("/room")).status_code for each in (shop, renewed)] == [200, 200]
    await tab.follow(tab.link("Room settings"))
    await tab.confirm("End old keys", "End old keys")
    assert [(await each.get("/room")).status_code for each in (shop, renewed)] == [401, 200]


async def test_reconnecting_erasing_and_deleting_a_room(api, as_alice, shop):
    await shop.edit("bob", task_hint="a private wish")
    settings = f"/r/{shop.ref}/settings"
    tab = await as_alice.open(settings)
    await tab.confirm("Disconnect", "Disconnect")
    await tab.goto(settings)
    await tab.submit("Connect", {"Repository": "acme/store"})
    assert (await shop.read("/room"))["repo"] == "acme/store"
    await tab.confirm("Erase prompts", "Erase prompts")
    assert [event["task_hint"] for event in (await shop.read("/events"))["events"]] == [None]
    await tab.confirm("Erase history", "Erase history")
    assert api.count("events") == 0
    await tab.confirm("Delete room", "Delete room")
    await tab.shows("Shop is deleted.")

    as_alice.allow("status of 410")
    await tab.goto(f"/r/{shop.ref}")
    await tab.shows("This room was deleted.")
    await tab.check("error")
    await tab.goto(f"/r/{shop.ref}/audit")
    await tab.shows("room.delete")


async def test_a_double_click_sends_a_form_once(api, as_alice):
    tab = await as_alice.open("/")
    await tab.get_by_text("New room").click()
    await tab.get_by_label("Name").fill("Shop")
    were_stopped = await tab.button("Create room").evaluate("""(button) => {
        const stopped = [];
        addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
        button.click();
        button.click();
        return stopped;
    }""")
    await tab.shows("Copy it now.")
    assert (were_stopped, api.count("rooms")) == ([False, True], 1)
