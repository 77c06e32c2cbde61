"""A hosted repository with two files on `main`, and its room."""

import pytest

from edge.common.identities import own_agent_name
from edge.common.times import HOUR
from edge.common.tokens import new_id
from tests.support.agwp import REPO, HttpClient
from tests.support.history import History
from tests.support.people import add_person
from tests.support.server import ADMIN_TOKEN
from tests.support.workspaces import put

KEY = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"  # from RFC 8032


class Worker:
    """Someone who works in the repository over AGWP."""

    def __init__(self, client, run=None):
        self.client, self.run = client, run

    async def __call__(self, name, /, **fields):
        return await self.client(name, headers=self.run and {"ag-run": self.run}, **fields)

    async def on_task(self, title):
        task = await self.client.using(ADMIN_TOKEN)("Agent.CreateTask", title=title)
        run = await self.client("Agent.StartRun", agent=self.client.identity, task_id=task["id"])
        return Worker(self.client, run["run_id"])

    async def lease(self, scope, exclusive=True, ttl_ms=HOUR, **fields):
        terms = {"scope": scope, "exclusive": exclusive, "ttl_ms": ttl_ms, **fields}
        return (await self("Agent.AcquireLease", **terms))["lease"]

    async def edit(self, *paths, name=None, content=None):
        """In a new workspace, unless one is named."""
        if not name:
            name = (await self("Workspace.Create", name=new_id("w"), stream="main"))["name"]
        changes = [put(path, content or new_id("")) for path in paths]
        return await self("Workspace.Modify", name=name, changes=changes)

    async def propose(self, *paths, head=None, title="A change", stream="main", **fields):
        head = head or (await self.edit(*paths))["head"]
        made = await self("Proposal.Create", stream=stream, head=head, title=title, **fields)
        return made["id"]


@pytest.fixture
def settings(settings):
    limits = dict.fromkeys(("requests_per_second", "burst", "checks_per_minute"), 10**6)
    return {**settings, "limits": limits}


@pytest.fixture
async def room(api):
    return await api.create_room(repo=REPO)


@pytest.fixture
async def admin(api, room):
    client = HttpClient(api, ADMIN_TOKEN)
    await client("Repository.Create", name=REPO)
    return Worker(client)


@pytest.fixture
def history(api, admin):
    return History(api)


@pytest.fixture
async def base(admin, land):
    return (await land(await admin.propose("src/cart.py", "src/pay.py")))["new_head"]


@pytest.fixture
def land(admin):
    async def land(proposal, status="integrated"):
        await admin("Proposal.Review", id=proposal, decision="approve")
        outcome = (await admin("Integration.Integrate", proposal=proposal))["outcome"]
        assert outcome["status"] == status, outcome
        return outcome

    return land


@pytest.fixture
def worker(admin, base):
    async def worker(identity, role="writer"):
        await admin("Admin.GrantRole", subject=identity, role=role, repo=REPO)
        client = admin.client.using(
            (await admin("Admin.MintCredential", subject=identity))["token"]
        )
        client.identity = identity
        return Worker(client)

    return worker


@pytest.fixture
def own_agent(api, admin, base):
    async def own_agent(login, checkout_id):
        person = admin.client.using((await add_person(api, login, "writer", REPO)).token)
        made = await person("Agent.RegisterOwn", name=own_agent_name(checkout_id), public_key=KEY)
        return Worker(person.using(made["token"]))

    return own_agent


@pytest.fixture
async def builder(admin, worker):
    await admin("Agent.Register", name="builder", public_key=KEY)
    return await worker("agent:builder")
