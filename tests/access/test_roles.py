import pytest

from edge.access.admission import Need, Presented
from storage import roles
from tests.support.people import add_person, as_admin, call_as, grant
from tests.support.server import ADMIN_TOKEN, answer_of


async def roles_of(person):
    return answer_of(await person.call("GET", "/v1/whoami"))["roles"]


async def test_roles_are_bound_by_identity_and_by_pattern(api):
    alice = await add_person(api, "alice")
    assert await roles_of(alice) == []
    first = await grant(api, "user:Alice", "reviewer", "Acme/Shop.git")
    assert await grant(api, "user:alice", "reviewer", "acme/shop") == first
    await grant(api, "user:{al,bo}*", "reader", "")
    await grant(api, "agent:*", "admin")
    await grant(api, "group:*", "admin")
    assert await roles_of(alice) == ["*:reader", "acme/shop:reviewer"]


@pytest.mark.parametrize("repo", [".git", "shop", "https://example.com/acme/shop"])
async def test_a_role_or_a_scope_refuses_what_names_no_repository(api, repo):
    for path, fields in (
        ("/v1/roles", {"role": "writer", "repo": repo}),
        ("/v1/credentials", {"scope": {"repos": [repo]}}),
    ):
        refused = await call_as(api, ADMIN_TOKEN, "POST", path, subject="agent:bot", **fields)
        assert (refused.status_code, "repo" in refused.json()["error"]["message"]) == (400, True)


async def test_a_repository_is_spelled_alike_in_a_role_a_filter_and_a_scope(api):
    typed = "Acme/Shop.git"
    binding = await grant(api, "agent:bot", "reader", typed)
    assert (await as_admin(api, "GET", "/v1/roles", repo=typed))["bindings"] == [binding]
    made = await as_admin(api, "POST", "/v1/credentials", scope={"repos": [typed]})
    assert made["credential"]["scope"]["repos"] == [binding["repo"]] == ["acme/shop"]


async def test_after_a_change_everyones_roles_are_read_in_one_pass(api):
    """Every open stream is admitted again at once, on the event loop."""
    people = [await add_person(api, f"p{n}", "writer") for n in range(5)]
    others = [roles.Binding(f"user:{n}", "acme/shop", "writer", "", 0) for n in range(1000)]
    access, database = api.services.access, api.services.database
    await database.write(lambda txn: [roles.add(txn.db, binding) for binding in others])
    steps = []
    access.changed()
    database.inline.set_progress_handler(lambda: steps.append(1) or False, 1)
    access.gate.admit(Need.IDENTITY, Presented(people[0].token))
    for_the_first = len(steps)
    for person in people[1:]:
        access.gate.admit(Need.IDENTITY, Presented(person.token))
    database.inline.set_progress_handler(None)
    assert len(steps) < 2 * for_the_first


@pytest.mark.parametrize(
    ("role", "pattern", "status"),
    [
        *((role, "acme/*", 200) for role in ("writer", "delegator", "admin")),
        *((role, "*", 403) for role in ("reader", "reviewer", "integrator", "runner")),
        ("writer", "*/shop", 200),
        ("writer", "acme/{web,api}", 403),
    ],
)
async def test_the_writer_role_on_its_repository_opens_a_room(api, role, pattern, status):
    room, person = (
        await api.create_room(repo="acme/group/shop"),
        await add_person(api, "p", role, pattern),
    )
    assert (await person.by_ref(room).get("/room")).status_code == status


async def test_an_admin_of_some_repositories_manages_roles_only_there(api):
    lead, bob = (
        await add_person(api, "lead", "admin", "acme/*"),
        await add_person(api, "bob", "reader"),
    )
    for repo, status in [
        ("acme/shop", 200),
        ("acme/s*", 200),
        ("*", 403),
        ("acme*", 403),
        ("*/shop", 403),
    ]:
        granted = await lead.call("POST", "/v1/roles", subject="user:bob", role="admin", repo=repo)
        assert granted.status_code == status
    listed = answer_of(await lead.call("GET", "/v1/roles", subject="user:bob"))["bindings"]
    assert [binding["repo"] for binding in listed] == ["acme/s*", "acme/shop"]
    assert (
        await lead.call("DELETE", "/v1/roles", subject="user:bob", role="reader")
    ).status_code == 403
    assert len(await roles_of(bob)) == 3


async def test_without_the_admin_role_one_sees_only_ones_own(api):
    alice, _ = await add_person(api, "alice", "writer"), await add_person(api, "bob", "writer")
    assert [b["subject"] for b in answer_of(await alice.call("GET", "/v1/roles"))["bindings"]] == [
        "user:alice"
    ]
    assert (await alice.call("GET", "/v1/roles", subject="user:bob")).status_code == 403
    assert len((await as_admin(api, "GET", "/v1/roles"))["bindings"]) == 2


@pytest.mark.parametrize(
    ("method", "fields", "status", "named"),
    [
        ("POST", {"subject": "alice", "role": "writer"}, 400, "subject"),
        ("POST", {"role": "writer"}, 400, "subject"),
        ("POST", {"subject": "user:a", "role": "owner"}, 400, "role"),
        ("POST", {"subject": "user:a", "role": "writer", "repo": "shop"}, 400, "repo"),
        ("POST", {"subject": "user:a", "role": "writer", "repo": "https://h/a/b"}, 400, "repo"),
        ("POST", {"subject": "user:[a", "role": "writer"}, 400, "subject"),
        ("DELETE", {"subject": "user:a", "role": "writer"}, 404, "no binding"),
    ],
)
async def test_a_mistyped_binding_is_refused(api, method, fields, status, named):
    response = await call_as(api, ADMIN_TOKEN, method, "/v1/roles", **fields)
    assert (response.status_code, named in response.json()["error"]["message"]) == (status, True)
