import pytest
import trio

from edge.common.signing import Signer
from tests.support.agwp import REPO, Failed
from tests.support.fleet import next_topic

KEY = Signer(bytes(32)).public_key


async def test_an_agent_is_registered_once_with_its_key(admin, acting_as, clock):
    ann = await acting_as("user:ann", "writer")
    agent = await ann("Agent.Register", name="fixer", public_key=KEY.upper())
    assert agent == {
        "name": "fixer",
        "identity": "agent:fixer",
        "public_key": KEY,
        "role": "agent",
        "created_at_ms": clock.now,
        "disabled": False,
    }
    assert await ann("Agent.Register", name="fixer", public_key=KEY) == agent
    other = {"name": "fixer", "public_key": Signer().public_key}
    assert await ann.code("Agent.Register", **other) == "already_exists"
    assert await ann.code("Agent.Register", **other, replace=True) == "permission_denied"
    replaced = await admin("Agent.Register", **other, replace=True, role="reviewer")
    assert (replaced["public_key"], replaced["role"]) == (other["public_key"], "reviewer")
    assert await ann("Agent.List") == {"agents": [replaced]}


async def test_a_bad_registration_names_its_field(admin, bot):
    for field, value in [
        ("name", ""),
        ("name", "Fixer"),
        ("name", "x@ann"),
        ("name", "x" * 65),
        ("public_key", "ab"),
        ("role", "boss"),
    ]:
        sent = {"name": "fixer", "public_key": KEY, field: value}
        failure = await admin.failure("Agent.Register", **sent)
        assert (failure.code, failure.message.partition(":")[0]) == ("invalid_argument", field)
    squatter = await bot("squatter")
    assert await squatter.code("Agent.Register", name="x", public_key=KEY) == "permission_denied"


async def test_a_run_starts_beats_and_ends(admin, bot, clock):
    fixer, began = await bot("fixer"), clock.now
    clock.advance(seconds=3)
    assert await fixer("Agent.Heartbeat", run_id=fixer.run_id) == {"server_time_ms": clock.now}
    clock.advance(seconds=1)
    ended = await fixer("Agent.Complete", run_id=fixer.run_id, status="failed", summary="No luck")
    assert ended == {
        "run_id": fixer.run_id,
        "agent": "fixer",
        "identity": f"agent:fixer#{fixer.run_id}",
        "task_id": "",
        "started_at_ms": began,
        "finished_at_ms": began + 4000,
        "status": "failed",
        "last_heartbeat_ms": began + 3000,
        "summary": "No luck",
    }
    for name, fields in [("Agent.Heartbeat", {}), ("Agent.Complete", {"status": "completed"})]:
        failure = await fixer.client.failure(name, run_id=fixer.run_id, **fields)
        assert failure.code == "not_found"
        assert failure.message == f"{fixer.run_id} failed at 2027-01-15T08:00:04.000Z."


async def test_runs_are_listed_newest_first(admin, bot):
    one, two = await bot("one"), await bot("two")
    first, second = one.run_id, await one.start()
    await one("Agent.Complete", run_id=first, status="completed")

    async def listed(**filters):
        return [run["run_id"] for run in (await admin("Agent.ListRuns", **filters))["runs"]]

    assert await listed() == [second, two.run_id, first]
    assert await listed(agent="one") == await listed(agent="agent:one") == [second, first]
    assert await listed(active_only=True) == [second, two.run_id]
    assert await listed(limit=1) == [second]


async def test_only_an_operator_acts_for_another_agent(bot, acting_as):
    fixer, other = await bot("fixer"), await bot("other")
    ann, boss = await acting_as("user:ann", "writer"), await acting_as("service:boss", "delegator")
    calls = {
        "Agent.StartRun": {"agent": "fixer"},
        "Agent.Heartbeat": {"run_id": fixer.run_id},
        "Agent.Complete": {"run_id": fixer.run_id, "status": "completed"},
    }
    for name, fields in calls.items():
        assert {await who.code(name, **fields) for who in (ann, other)} == {"permission_denied"}
        assert await boss(name, **fields)
    assert await boss.code("Agent.StartRun", agent="unheard-of") == "not_found"
    assert await boss.code("Agent.Complete", run_id="x", status="abandoned") == "invalid_argument"


async def test_ag_run_names_a_running_run_of_the_caller_in_that_repository(admin, bot, propose):
    fixer, other = await bot("fixer"), await bot("other")
    actor = f"agent:fixer#{fixer.run_id}"
    assert (await fixer("Protocol.Whoami"))["identity"] == actor
    assert (await propose.get(await propose({"a.txt": "x"}, by=fixer)))["author"] == actor

    await admin("Repository.Create", name="acme/other")
    await admin("Admin.GrantRole", subject="agent:fixer", role="writer", repo="acme/other")
    assert "another repository" in (await fixer.failure("Agent.List", repo="acme/other")).message
    await fixer("Agent.Complete", run_id=fixer.run_id, status="completed")
    assert "completed at" in (await fixer.failure("Agent.List")).message
    for named in (fixer.run_id, other.run_id, "run_0"):
        fixer.run_id = named
        assert await fixer.code("Agent.List") == "permission_denied"
        assert await fixer.code("Protocol.Whoami") == "permission_denied"


@pytest.mark.parametrize(
    ("name", "fields", "id_of"),
    [
        ("Agent.StartRun", {"agent": "fixer"}, lambda run: run["run_id"]),
        ("Agent.CreateTask", {"title": "Fix it"}, lambda task: task["id"]),
        ("Agent.AcquireLease", {"scope": "a", "ttl_ms": 9}, lambda got: got["lease"]["id"]),
    ],
)
@pytest.mark.settings(repos={"idempotency_ttl_secs": 60})
async def test_a_key_makes_one_object_until_it_lapses(bot, clock, name, fields, id_of):
    fixer, answers = await bot("fixer"), []

    async def send():
        answers.append(await fixer(name, **fields, idempotency_key="k"))

    async with trio.open_nursery() as nursery:
        for _ in range(3):
            nursery.start_soon(send)
    clock.advance(seconds=59)
    await send()
    assert answers == [answers[0]] * 4
    changed = {**fields, "task_id": "task_1", "description": "Another", "idempotency_key": "k"}
    assert await fixer.code(name, **changed) == "idempotency_key_reused"
    clock.advance(seconds=1)
    await send()
    assert id_of(answers[-1]) != id_of(answers[0])


async def test_reaping_frees_all_that_a_silent_run_held(admin, bot, clock):
    task = await admin("Agent.CreateTask", title="Fix it")
    silent, lively = await bot("silent", running=False), await bot("lively")
    await silent.start(task_id=task["id"])
    lease, bound = await silent.lease("db/"), await silent.bound(admin)
    kept = await lively.lease("docs/")
    clock.advance(seconds=30)
    await lively("Agent.Heartbeat", run_id=lively.run_id)

    assert await admin.code("Agent.ReapRuns", stale_after_ms=29_999) == "invalid_argument"
    assert (await admin("Agent.ReapRuns"))["runs"] == []
    for dry_run, status in [(True, "running"), (False, "abandoned")]:
        reaped = await admin("Agent.ReapRuns", stale_after_ms=30_000, dry_run=dry_run)
        assert [(run["run_id"], run["status"]) for run in reaped["runs"]] == [
            (silent.run_id, status)
        ]
        assert (reaped["released_leases"], reaped["revoked_credentials"]) == ([lease["id"]], 1)

    assert (await admin("Agent.ListLeases", active_only=True))["leases"] == [kept]
    failure = await bound.failure("Agent.List")
    assert (failure.code, "with no heartbeat since" in failure.message) == ("unauthenticated", True)
    await lively.start(task_id=task["id"])
    assert (await admin("Agent.GetTask", id=task["id"]))["owner"] == "agent:lively"


async def test_a_crashed_agent_is_reaped_with_nobody_asking(admin, bot, clock):
    crashed = await bot("crashed")
    lease = await crashed.lease("db/")
    clock.advance(seconds=900)
    async with admin.subscribe(topics="run.abandon,lease.reap", after_seq=0) as next_event:
        run, freed = [(await next_topic(next_event))["payload"] for _ in range(2)]
    assert (run["actor"], run["target"]) == ("system:timer", crashed.run_id)
    assert (freed["target"], freed["details"]["reason"]) == (lease["id"], "run_abandoned")


async def test_a_bound_credential_is_minted_only_for_a_running_run_of_its_subject(
    admin, bot, acting_as
):
    fixer, other = await bot("fixer"), await bot("other")
    await other("Agent.Complete", run_id=other.run_id, status="completed")

    async def refusal(subject="agent:fixer", by=admin, **scope):
        scope = {"repos": [REPO], "run_id": fixer.run_id} | scope
        return await by.code("Admin.MintCredential", subject=subject, scope=scope)

    for repos in ([], ["acme/*"], [REPO, "acme/other"]):
        assert await refusal(repos=repos) == "invalid_argument"
    assert await refusal(run_id="run_0") == await refusal(repos=["acme/other"]) == "not_found"
    assert await refusal("agent:other") == "invalid_argument"
    assert await refusal("agent:other", run_id=other.run_id) == "failed_precondition"
    reading = await acting_as("agent:fixer", operations=["repo.read"])
    assert await refusal(by=reading) == "permission_denied"


async def test_a_bound_credential_acts_as_its_run_and_no_other(admin, bot, acting_as, propose):
    fixer = await bot("fixer")
    earlier, lease = fixer.run_id, await fixer.lease("db/")
    proposal = await propose({"a.txt": "x"}, by=fixer)
    await fixer("Workspace.Create", name="w", stream="main")
    await fixer.bound(admin)
    (sibling,) = (await fixer.client("Admin.ListCredentials"))["credentials"][:1]
    mine, loose = [(await admin("Agent.CreateTask", title=title))["id"] for title in "ab"]
    await fixer.start(task_id=mine)
    bound = await fixer.bound(await acting_as("service:boss", "delegator"))

    assert (await bound("Protocol.Whoami"))["identity"] == f"agent:fixer#{fixer.run_id}"
    for name, fields in [
        ("Agent.List", {"headers": {"ag-run": earlier}}),
        ("Agent.StartRun", {"agent": "fixer"}),
        ("Agent.Heartbeat", {"run_id": earlier}),
        ("Agent.Complete", {"run_id": earlier, "status": "failed"}),
        ("Agent.ExtendLease", {"lease_id": lease["id"], "ttl_ms": 1}),
        ("Agent.ReleaseLease", {"lease_id": lease["id"]}),
        ("Agent.FinishTask", {"id": loose, "state": "done"}),
        ("Workspace.Delete", {"name": "w"}),
        ("Proposal.Update", {"id": proposal, "new_head": "main"}),
        ("Proposal.Close", {"id": proposal}),
        ("Integration.Enqueue", {"proposal": proposal}),
        ("Admin.MintCredential", {"scope": {"run_id": earlier}}),
        ("Admin.MintCredential", {"subject": "agent:other"}),
    ]:
        assert await bound.code(name, **fields) == "permission_denied", name
    assert await bound.code("Admin.RevokeCredential", credential_id=sibling["id"]) == "not_found"
    child = (await bound("Admin.MintCredential"))["credential"]
    assert child["scope"]["run_id"] == fixer.run_id
    listed = (await bound("Admin.ListCredentials"))["credentials"]
    assert [one["scope"]["run_id"] for one in listed] == [fixer.run_id] * 2
    assert (await bound("Agent.FinishTask", id=mine, state="done"))["state"] == "done"


async def test_a_bound_credential_and_its_streams_end_with_the_run(admin, bot):
    fixer = await bot("fixer")
    bound = await fixer.bound(admin)
    child = bound.using((await bound("Admin.MintCredential"))["token"])
    async with child.subscribe(topics="none") as next_event:
        await bound("Agent.Complete", run_id=fixer.run_id, status="completed")
        with pytest.raises(Failed, match="unauthenticated"):
            await next_event()
    assert {await one.code("Protocol.Whoami") for one in (bound, child)} == {"unauthenticated"}
    left = (await admin("Admin.ListCredentials", subject="agent:fixer"))["credentials"]
    assert [one["scope"]["run_id"] for one in left] == [""]


async def test_a_run_that_is_ending_gains_no_lease(admin, bot):
    fixer = await bot("fixer")

    async def acquire(scope):
        try:
            await fixer.lease(scope)
        except Failed as failed:
            refusals.add(failed.code)

    refusals = set()
    async with trio.open_nursery() as nursery:
        for number in range(12):
            nursery.start_soon(acquire, f"dir{number}")
        await admin("Agent.Complete", run_id=fixer.run_id, status="failed")
    assert (await admin("Agent.ListLeases", active_only=True))["leases"] == []
    assert refusals <= {"permission_denied"}
