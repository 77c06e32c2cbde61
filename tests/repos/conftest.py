"""The behaviour suite: a test that uses `admin` runs once over each transport."""

import pytest

from tests.support.agwp import REPO, TRANSPORTS
from tests.support.fleet import Bot
from tests.support.history import History
from tests.support.proposing import Proposing
from tests.support.server import ADMIN_TOKEN


@pytest.fixture
def settings(settings):
    limits = {"requests_per_second": 10**6, "burst": 10**6, **settings.get("limits", {})}
    return {**settings, "limits": limits}


@pytest.fixture(params=TRANSPORTS)
async def admin(request, api):
    """The bootstrap admin's client, on a server that hosts an empty `REPO`."""
    client = TRANSPORTS[request.param](api, ADMIN_TOKEN)
    await client("Repository.Create", name=REPO)
    return client


@pytest.fixture
def acting_as(admin):
    async def acting_as(subject, *roles, **scope):
        for role in roles:
            await admin("Admin.GrantRole", subject=subject, role=role, repo=REPO)
        return admin.using(
            (await admin("Admin.MintCredential", subject=subject, scope=scope))["token"]
        )

    return acting_as


@pytest.fixture
def bot(acting_as):
    async def bot(name, *, running=True):
        made = Bot(await acting_as(f"agent:{name}", "writer"), name)
        await made("Agent.Register", name=name, public_key=made.key.public_key)
        if running:
            await made.start()
        return made

    return bot


@pytest.fixture
def history(api, admin):
    return History(api)


@pytest.fixture
def set_head(admin):
    async def set_head(changeset, stream="main"):
        version = (await admin("Stream.ReadHead", stream=stream))["version"]
        move = {"expected_version": version, "new_head": changeset, "force": True}
        await admin("Stream.CompareAndSwap", stream=stream, **move)
        return changeset

    return set_head


@pytest.fixture
async def propose(admin, history, set_head):
    base = await history.commit({"a.txt": "a\n", "b.txt": "b\n"})
    return Proposing(admin, history, await set_head(base))
