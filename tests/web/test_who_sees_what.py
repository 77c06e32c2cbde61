"""What every page and form must hold, without a browser."""

import re

import pytest

from edge.access.admission import Need
from edge.server.routes import ROUTES
from tests.support.people import PASSWORD, Browser, add_person, alert_in
from tests.support.server import ADMIN, bearer

PAGES = [route for route in ROUTES if route.page]
FORMS = [route for route in PAGES if route.method != "GET"]
# fmt: off
VIEWERS = {
    "stranger": ("writer", "other/*"), "reader": ("reader", "*"), "writer": ("writer", "acme/shop"),
    "owner": ("admin", "acme/*"), "boss": ("admin", "*"),
}
BOARD = {"/r/<ref>", "/r/<ref>/panels", "/r/<ref>/stream", "/r/<ref>/collision"}
# fmt: on


async def signed_in(api, login, role="admin", repo="*"):
    await add_person(api, login, role, repo)
    browser = Browser(api)
    await browser.sign_in(login)
    return browser


def address(route, room):
    return re.sub(r"<[\w:]+>", "x", route.path.replace("<ref>", room.ref))


def who_may(path):
    if path.startswith("/r/"):
        return {"writer", "owner", "boss"} if path in BOARD else {"owner", "boss"}
    return {"boss"} if path.startswith(("/admin/people", "/admin/audit")) else set(VIEWERS)


async def test_each_page_asks_what_its_api_asks(api, shop):
    """The query cannot be decoded, so whoever is let in gets 400, and nothing changes."""
    browsers = {name: await signed_in(api, name, *role) for name, role in VIEWERS.items()}
    for route in PAGES:
        statuses = {
            name: (await browser.request(route.method, address(route, shop) + "?%00")).status_code
            for name, browser in browsers.items()
        }
        assert statuses == {name: 400 if name in who_may(route.path) else 403 for name in VIEWERS}


async def test_roles_and_rooms_are_not_made_without_the_right(api):
    owner = await signed_in(api, "owner", "admin", "acme/*")
    grab = await owner.request("POST", "/admin/roles", subject="owner", role="admin", repo="*")
    room = await owner.request("POST", "/new-room", label="Theirs", repo="other/shop")
    assert (grab.status_code, room.status_code, api.count("rooms")) == (403, 403, 0)
    assert "needs roles.manage on every repository" in alert_in(grab)
    writer = await signed_in(api, "writer", "writer")
    assert (await writer.request("GET", "/admin/credentials")).status_code == 200


@pytest.mark.parametrize("header", [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://x.test"}])
async def test_no_form_can_be_sent_from_another_site(api, shop, header):
    browser = await signed_in(api, "alice")
    for route in FORMS:
        response = await browser.request("POST", address(route, shop), header, confirmed="yes")
        assert (response.status_code, "cross_site" in response.text) == (403, True), route.path


@pytest.mark.parametrize("text", ["", "x", "-1", "9" * 30, "\u202e<b>'\"{{7*7}}" * 200])
async def test_odd_input_is_never_a_fault_of_the_server(api, shop, text):
    browser = await signed_in(api, "alice")
    names = "name repos days login password subject role repo label developer scope grace_minutes"
    fields = dict.fromkeys(
        [*names.split(), "outcome", "url", "code", "next", "seconds", "streams"], text
    )
    query = "&".join(f"{name}={text[:40]}" for name in ("path", "after", "before", "minutes"))
    for route in PAGES:
        if route.path != "/r/<ref>/stream":
            sent = fields if route.method == "POST" else {}
            for suffix in ("", f"?{query}"):
                url = address(route, shop) + suffix
                if route.path != "/logout":
                    response = await browser.request(route.method, url, **sent)
                    assert (response.status_code < 500, "<b>'" in response.text) == (True, False)


async def test_the_cookie_opens_pages_alone_and_nothing_else_opens_them(api, shop):
    token = (await signed_in(api, "alice")).cookies["signalbox_session"]
    machine = await add_person(api, "bob", "admin")
    for path in ("/api/v1/activity", "/activity", "/api/v1/tokens", "/v1/whoami", "/users"):
        for headers in ({"Cookie": f"signalbox_session={token}"}, bearer(token)):
            response = await api.http.get(path, headers=headers | {"x-agentmash-room": shop.ref})
            assert response.status_code in (401, 403), path
    for route in PAGES:
        for headers in (ADMIN, {"Cookie": f"signalbox_session={machine.token}"}):
            if route.need is not Need.NOTHING:
                sent = await api.http.request(route.method, address(route, shop), headers=headers)
                assert sent.headers["location"].startswith("/login"), route.path


async def test_a_room_key_in_an_address_is_neither_taken_nor_passed_on(api, shop):
    for browser in (Browser(api), await signed_in(api, "alice")):
        response = await browser.request("GET", f"/r/{shop.key}")
        assert response.status_code == 400
        assert shop.key not in response.text + str(response.headers)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/r/rm_1?minutes=480", "/r/rm_1?minutes=480"),
        *((odd, "/") for odd in ("//x.test", "/\\x.test", "/\t/x.test", "https://x.test", "/a\nb")),
    ],
)
async def test_signing_in_leads_back_but_never_elsewhere(api, wanted, reached):
    await add_person(api, "alice")
    form = {"login": "alice", "password": PASSWORD, "next": wanted}
    assert (await Browser(api).request("POST", "/login", **form)).headers["location"] == reached


async def test_a_form_sent_after_the_sign_in_ran_out_leads_back_to_its_page(api):
    came_from = {"Referer": "https://another-name-for-it.test/keys"}
    sign_in = (await api.http.post("/keys/x/revoke", headers=came_from)).headers["location"]
    assert sign_in == "/login?next=%2Fkeys&unsent=yes"
    assert "what you just sent was not done" in alert_in(await api.http.get(sign_in))
    assert (await api.http.post("/logout")).headers["location"] == "/login"
    in_another_tab = await signed_in(api, "alice")
    assert (await in_another_tab.request("GET", sign_in)).headers["location"] == "/keys"


@pytest.mark.settings(server={"public_url": "https://box.test"})
async def test_a_sign_in_that_the_browser_would_drop_says_where_to_go(api):
    await add_person(api, "alice")
    form, past_the_proxy = {"login": "alice", "password": PASSWORD}, {"Origin": api.url}
    refused = await Browser(api).request("POST", "/login", past_the_proxy, **form)
    assert "Open https://box.test and sign in there." in alert_in(refused)
    for headers in ({"Origin": "https://box.test"}, past_the_proxy | {"Sec-Fetch-Site": "none"}):
        assert (await Browser(api).request("POST", "/login", headers, **form)).status_code == 303


async def test_the_cookie_is_secure_behind_a_tls_proxy_that_is_not_configured(api):
    await add_person(api, "alice")
    for origin, is_secure in {"https://box.test": True, "http://box.test": False}.items():
        headers = {"Origin": origin, "Host": "box.test"}
        sent = await Browser(api).request(
            "POST", "/login", headers, login="alice", password=PASSWORD
        )
        assert ("; Secure" in sent.headers["Set-Cookie"]) == is_secure


async def test_minting_gives_no_more_than_the_minter_may(api):
    dele, address = await signed_in(api, "dele", "delegator", "acme/*"), "/admin/credentials"
    for form, status, said in [
        ({"subject": "Boss", "repos": "acme/shop"}, 403, "Minting for another needs"),
        ({"subject": "agent:bot"}, 403, "on every repository of the scope"),
        ({"subject": "agent:bot", "repos": "acme/shop", "like": "runner"}, 403, "minter"),
        ({"like": "admin"}, 400, "like: input should be"),
        ({"subject": "agent:bot", "repos": "acme/a,acme/b"}, 200, "agent:bot has no role"),
        ({}, 200, "The new credential of user:dele"),
    ]:
        answer = await dele.request("POST", address, description="x", **form)
        assert (answer.status_code, said in answer.text) == (status, True), form
        assert ("agt_" in answer.text, answer.headers["Cache-Control"]) == (
            status == 200,
            "no-store",
        )
    assert "agt_" not in (await dele.request("GET", address)).text


async def test_a_role_for_a_name_without_an_account_says_so(api):
    alice = await signed_in(api, "alice")
    for subject, is_unknown in {
        "Alice": False,
        "alcie": True,
        "*": False,
        "agent:a": False,
    }.items():
        await alice.request("POST", "/admin/roles", subject=subject, role="reader", repo="a/b")
        shown = (await alice.request("GET", "/admin/roles")).text
        assert "has the reader role on a/b." in shown
        assert ("No account has that name yet." in shown) == is_unknown


async def test_the_policy_allows_nothing_inline_and_assets_are_kept_for_good(api):
    response = await api.http.get("/login")
    policy = response.headers["Content-Security-Policy"]
    assert set(re.findall(r"(?<=\w) ([^;]+)", policy)) == {"'none'", "'self'"}
    [stylesheet] = re.findall(r'"(/static/\w+/app.css)"', response.text)
    packed = await api.http.get(stylesheet)
    plain = await api.http.get("/static/old/app.css", headers={"Accept-Encoding": "identity"})
    assert (packed.headers["Content-Encoding"], packed.text) == ("gzip", plain.text)
    assert "immutable" in packed.headers["Cache-Control"]
    assert plain.headers["Cache-Control"] == "no-store"
    assert (await api.http.get("/static/old/..%2Fassets.py")).status_code == 404


async def test_an_unknown_address_is_a_page_for_a_browser_and_json_for_a_program(api):
    browser, as_browser = await signed_in(api, "alice"), {"Accept": "text/html,*/*;q=0.8"}
    for path in ("/nothing", "/keys/", "/logout", "/repos/acme", "/%3Cb%3E%00%ff"):
        shown = await browser.request("GET", path, as_browser)
        assert (shown.status_code, alert_in(shown)) == (404, "There is no page at this address.")
        assert "Account: alice" in shown.text
        assert "Content-Security-Policy" in shown.headers
        assert "code" in (await api.http.get(path)).json()
    for path in ("/api/v1/nothing", "/v1/nothing"):
        assert "error" in (await api.http.get(path, headers=as_browser)).json()
