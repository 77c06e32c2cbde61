import pytest

from edge.access.permissions import ROLES
from edge.common.signing import Signer
from tests.support.agwp import REPO
from tests.support.people import add_person, as_admin
from tests.support.proposing import codes

OWN = {"name": "claude", "public_key": Signer().public_key}


@pytest.fixture
async def ann(api, admin):
    return admin.using((await add_person(api, "ann", "admin", REPO)).token)


@pytest.fixture
async def agent(ann):
    return ann.using((await ann("Agent.RegisterOwn", **OWN))["token"])


async def test_a_persons_agent_is_a_writer_at_most_and_only_there(admin, agent, clock):
    await admin("Admin.GrantRole", subject="agent:*", role="admin")
    await admin("Repository.Create", name="acme/other")
    caller = await agent("Protocol.Whoami")
    assert (caller["identity"], caller["kind"]) == ("agent:claude@ann", "agent")
    assert caller["expires_at_ms"] == clock.now + 3_600_000
    assert set(caller["scope"]["operations"]) == ROLES["writer"]
    assert await agent.code("Admin.ListAudit") == "permission_denied"
    assert await agent.code("Agent.List", repo="acme/other") == "not_found"
    assert await agent.code("Agent.RegisterOwn", **OWN) == "permission_denied"
    run = await agent("Agent.StartRun", agent="claude@ann")
    assert run["identity"] == f"agent:claude@ann#{run['run_id']}"


async def test_it_loses_what_its_person_loses(api, admin, agent):
    await admin("Admin.GrantRole", subject="user:ann", role="reader", repo=REPO)
    await admin("Admin.RevokeRole", subject="user:ann", role="admin", repo=REPO)
    assert await agent.code("Agent.CreateTask", title="x") == "permission_denied"
    assert await agent("Agent.List")
    await as_admin(api, "POST", "/users/ann/disable")
    assert await agent.code("Agent.List") == "unauthenticated"


async def test_nobody_else_can_be_it(admin, ann, agent, acting_as):
    for who in (admin, await acting_as("service:boss", "delegator")):
        minting = {"subject": "agent:claude@ann", "scope": {"repos": [REPO]}}
        assert await who.code("Admin.MintCredential", **minting) == "permission_denied"
        assert await who.code("Agent.RegisterOwn", **OWN) == "permission_denied"
    posing_as_ann = await acting_as("user:ann")
    assert await posing_as_ann.code("Agent.RegisterOwn", **OWN) == "permission_denied"

    (held,) = (await ann("Admin.ListCredentials", subject="agent:claude@ann"))["credentials"]
    await ann("Admin.RevokeCredential", credential_id=held["id"])
    assert await agent.code("Agent.List") == "unauthenticated"


async def test_its_person_vouches_for_it_but_is_no_second_reviewer(admin, ann, agent, propose):
    proposal = await propose({"a.txt": "x"}, by=agent)

    async def blockers():
        return await admin("Integration.Prepare", proposal=proposal)

    assert codes(await blockers()) == ["insufficient_approvals"]
    await ann("Proposal.Review", id=proposal, decision="approve")
    assert codes(await blockers()) == []
    for rule in [
        {"approvals": {"min": 1}},
        {"protected_paths": [{"glob": "a.txt"}]},
    ]:
        await propose.policy(**rule)
        assert "someone other than user:ann" in (await blockers())["blockers"][0]["message"]
    await admin("Proposal.Review", id=proposal, decision="approve")
    assert codes(await blockers()) == []


async def test_a_person_clears_up_after_their_own_agent(api, admin):
    bob, eve = [admin.using((await add_person(api, who, "writer")).token) for who in ("bob", "eve")]
    agent = bob.using((await bob("Agent.RegisterOwn", **OWN))["token"])
    task = await bob("Agent.CreateTask", title="Fix")
    run = await agent("Agent.StartRun", agent="claude@bob", task_id=task["id"])
    lease = (await agent("Agent.AcquireLease", scope="a", ttl_ms=9000))["lease"]
    for name, fields in [
        ("Agent.ReleaseLease", {"lease_id": lease["id"]}),
        ("Agent.FinishTask", {"id": task["id"], "state": "cancelled"}),
        ("Agent.Complete", {"run_id": run["run_id"], "status": "failed"}),
    ]:
        assert await eve.code(name, **fields) in ("failed_precondition", "permission_denied")
        await bob(name, **fields)
