from tests.support.people import PASSWORD, add_person


async def test_from_a_new_server_to_a_first_room(api, window):
    tab = await window.open("/")
    await tab.shows("signalbox user add NAME --admin")
    assert await tab.locator("main form").count() == 0
    await tab.check("first-run")

    await add_person(api, "alice", "admin")
    await tab.link("Done, sign in").click()
    window.allow("status of 401")
    await tab.submit("Sign in", {"Name": "alice", "Password": "not this"})
    await tab.shows("The name or the password is wrong.")
    await tab.check("sign-in")
    await tab.submit("Sign in", {"Password": PASSWORD})
    await tab.shows("No rooms yet")
    await tab.check("home-empty")

    await tab.get_by_text("New room").click()
    await tab.submit("Create room", {"Name": "Shop", "Repository": "acme/shop"})
    await tab.shows("mash_")
    await tab.check("room-key")
    await tab.reload()
    await tab.shows("acme/shop")
    assert (tab.url, api.count("rooms")) == (f"{api.url}/", 1)
