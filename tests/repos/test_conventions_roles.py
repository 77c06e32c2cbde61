"""Which role may call which operation. A new operation fails until it is in the table."""

import pytest

from edge.common.agwp.methods import METHODS, PLACEHOLDER
from tests.support.agwp import Failed

ROLES = {"reader", "writer", "reviewer", "integrator", "runner", "delegator", "admin"}
WRITERS = {"writer", "delegator", "admin"}
INTEGRATORS = {"integrator", "admin"}

# fmt: off
TABLE = {
    **dict.fromkeys([
        "Repository.Describe", "Object.Get", "Object.Missing", "Object.Verify",
        "Object.GetOperation", "History.GetChangeset", "History.Log", "History.Blame",
        "History.Ancestors", "History.MergeBase", "History.ResolveRev", "Tree.GetTree",
        "Tree.ResolvePath", "Tree.ListDirectory", "Tree.GetFile", "Tree.Diff", "Stream.List",
        "Stream.ReadHead", "Stream.Reflog", "Workspace.List", "Workspace.Get", "Proposal.List",
        "Proposal.Get", "Proposal.ForkPoint", "Integration.Prepare",
        "Integration.ListAttestations",
        "Integration.ListQueue", "Event.Subscribe", "Event.Replay", "Admin.GetPolicy",
        "Admin.PolicyHistory", "Admin.ListPins", "Agent.List", "Agent.ListRuns", "Agent.ListTasks",
        "Agent.GetTask", "Agent.ListLeases", "Agent.ListProvenance", "Execution.ListJobs",
        "Execution.GetJob", "Execution.GetCandidate",
    ], ROLES),
    **dict.fromkeys([
        "Object.Upload", "Object.Publish", "Stream.Create", "Workspace.Create", "Workspace.Delete",
        "Workspace.Modify", "Workspace.Sync", "Proposal.Create", "Proposal.Update",
        "Agent.Register", "Agent.RegisterOwn", "Agent.StartRun", "Agent.Heartbeat",
        "Agent.Complete", "Agent.CreateTask", "Agent.AddDependency", "Agent.FinishTask",
        "Agent.AcquireLease", "Agent.ExtendLease", "Agent.ReleaseLease", "Agent.SubmitProvenance",
    ], WRITERS),
    "Proposal.Review": {"reviewer", "admin"},
    "Proposal.Close": WRITERS | INTEGRATORS,
    "Integration.RequestValidation": WRITERS | INTEGRATORS,
    "Integration.Enqueue": WRITERS | INTEGRATORS,
    "Integration.Integrate": INTEGRATORS,
    "Integration.RunQueue": INTEGRATORS,
    "Integration.Recheck": INTEGRATORS,
    "Agent.ReapRuns": {"delegator", "admin"},
    **dict.fromkeys([
        "Integration.SubmitAttestation", "Execution.HeartbeatJob", "Execution.CompleteJob",
        "Execution.FailJob",
    ], frozenset({"runner", "admin"})),
    **dict.fromkeys([
        "Repository.Configure", "Stream.CompareAndSwap", "Admin.SetPolicy", "Admin.Pin",
        "Admin.Unpin", "Admin.ListAudit", "Admin.VerifyAudit", "Admin.Gc", "Admin.Fsck",
    ], frozenset({"admin"})),
}
# These are on no one repository. test_catalogue.py and tests/access have their rules.
ELSEWHERE = {
    "Protocol.Negotiate", "Protocol.Whoami", "Repository.Create", "Repository.List",
    "Admin.MintCredential", "Admin.ListCredentials", "Admin.RevokeCredential", "Admin.GrantRole",
    "Admin.RevokeRole", "Admin.ListRoles", "Admin.EnrolServiceKey", "Admin.ListServiceKeys",
    "Admin.RevokeServiceKey", "Admin.ExchangeServiceKey", "Execution.ClaimJob",
}
# fmt: on


async def refusal_of(client, name):
    """The call names nothing that exists, so one that is allowed fails later, or does no harm."""
    method = METHODS[name]
    fields = {field: "x" for field, _ in PLACEHOLDER.findall(method.path)[2:]}
    try:
        if method.is_feed:
            async with client.subscribe():
                pass
        elif method.streams_requests:
            await client.upload("x", b"")
        else:
            await client(name, **fields)
    except Failed as failed:
        return failed
    return None


def test_every_operation_is_in_the_table():
    assert TABLE.keys() | ELSEWHERE == METHODS.keys()
    assert {name for name, method in METHODS.items() if not method.capability} == ELSEWHERE


@pytest.mark.parametrize("role", sorted(ROLES))
async def test_a_role_calls_what_the_table_says(acting_as, role):
    client = await acting_as("user:ann", role)
    for name, roles in TABLE.items():
        refusal = await refusal_of(client, name)
        assert bool(refusal and refusal.code == "permission_denied") == (role not in roles), name


async def test_with_no_role_the_repository_does_not_exist(acting_as):
    client = await acting_as("user:ann")
    for name in TABLE:
        refusal = await refusal_of(client, name)
        assert (refusal.code, "no such repository" in refusal.message) == ("not_found", True), name


async def test_a_scope_narrows_even_an_admin(acting_as):
    client = await acting_as("user:ann", "admin", operations=["predict"])
    assert {(await refusal_of(client, name)).code for name in TABLE} == {"permission_denied"}
