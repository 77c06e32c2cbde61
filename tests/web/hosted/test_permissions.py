"""A page shows and does only what its viewer could through the API."""

import re

import pytest

from edge.web.hosted.routes import ROUTES
from tests.support.agwp import REPO
from tests.support.people import add_person, as_admin
from tests.web.hosted.shop import HOME, TAX_CHANGE, TESTS_REQUIRED, Viewer, words_of


@pytest.fixture
async def requests(shop):
    """A request that would be good, for every route: its method, its address and its form."""
    await shop.propose.policy(**TESTS_REQUIRED)
    proposal = await shop.propose(TAX_CHANGE, title="A secret plan")
    head = (await shop.propose.get(proposal))["head"]
    job = (await shop.admin("Integration.RequestValidation", proposal=proposal))["jobs"][0]["id"]
    task = (await shop.admin("Agent.CreateTask", title="A secret task"))["id"]
    ids = {"proposals": proposal, "commits": head, "jobs": job, "tasks": task}
    query = f"old=main&new={head}&head={head}&seq=0&first=1&last=2&shift=0&rev=main&path=README.md"
    form = {"head": head, "decision": "approve", "check": "tests", "confirmed": "yes"}
    form |= {"stream": "main", "step": "save", "based_on": 1, "document": "{}"}

    def address(route):
        path = route.path.removeprefix("/repos/<owner>/<name>")
        return re.sub(r"(\w+)/<id>", lambda found: f"{found[1]}/{ids[found[1]]}", path)

    def request(route):
        url = f"{HOME}{address(route)}?{query}"
        if route.method == "GET":
            return f"GET {address(route)}", ("GET", url, {})
        return f"POST {route.path.rpartition('/')[2]}", ("POST", url, form)

    return dict(map(request, ROUTES))


async def test_a_stranger_learns_nothing_from_any_route(api, requests):
    await add_person(api, "mallory", "admin", "other/*")
    stranger, nobody = Viewer(api), Viewer(api)
    await stranger.sign_in("mallory")
    for method, address, form in requests.values():
        refused = await stranger.request(method, address, **form)
        assert (refused.status_code, "secret" in refused.text) == (404, False), address
        sent_away = await nobody.request(method, address, **form)
        assert sent_away.headers["Location"].startswith("/login"), address


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("reader", set()),
        ("reviewer", {"review"}),
        ("writer", {"enqueue", "validate", "close"}),
        ("integrator", {"enqueue", "validate", "close", "land", "recheck", "run"}),
    ],
)
async def test_each_role_is_refused_what_it_lacks(shop, requests, role, allowed):
    viewer, refused = await shop.viewer("dana", role), set()
    for name, (method, address, form) in requests.items():
        status = (await viewer.request(method, address, **form)).status_code
        assert status in (200, 303, 403, 412), address
        if status == 403:
            refused.add(name)
    forms = {name for name in requests if name.startswith("POST")}
    for_admins = {"GET /audit", "GET /policy/edit"}
    assert refused == for_admins | forms - {f"POST {name}" for name in allowed}


async def test_no_form_is_taken_from_another_site(shop, requests):
    alice, before = await shop.viewer("alice", "admin"), shop.api.count("repo_audit")
    for method, address, form in requests.values():
        if method == "POST":
            sent = await alice.request(method, address, {"Sec-Fetch-Site": "cross-site"}, **form)
            assert sent.status_code == 403
    assert shop.api.count("repo_audit") == before


async def test_only_what_the_viewer_may_do_is_offered(shop):
    await shop.propose.policy(integrators=["user:ian"], admins=["user:bootstrap-admin"])
    proposal = await shop.propose(TAX_CHANGE)
    for login, role, offered in [
        ("rita", "reader", []),
        ("rex", "reviewer", ["review"]),
        ("will", "writer", ["enqueue"]),
        ("ian", "integrator", ["land", "enqueue"]),
        ("ivy", "integrator", ["enqueue"]),
    ]:
        shown = await (await shop.viewer(login, role)).get(f"/proposals/{proposal}")
        assert re.findall(rf'action="[^"]*{proposal}/(\w+)"', shown.text) == offered
        assert "Ready to land" in words_of(shown)


async def test_a_revoked_role_ends_an_open_pages_updates(shop):
    dana, proposal = await shop.viewer("dana", "reader"), await shop.propose(TAX_CHANGE)
    await as_admin(shop.api, "DELETE", "/v1/roles", subject="user:dana", role="reader", repo=REPO)
    assert (await dana.get(f"/proposals/{proposal}/standing?head=a&seq=0")).status_code == 404


async def test_a_page_is_one_request_to_the_repositorys_quota(shop):
    dana, proposal = await shop.viewer("dana", "reader"), await shop.propose(TAX_CHANGE)
    await shop.admin("Repository.Configure", quota={"requests_per_second": 1, "burst": 2})
    statuses = [(await dana.get(f"/proposals/{proposal}")).status_code for _ in range(12)]
    assert statuses[:2] == [200, 200]
    assert 429 in statuses
