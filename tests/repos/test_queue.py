import pytest
import trio

from edge.common.times import iso
from edge.repos.context import RepoContext
from tests.support.attesting import CI, TRUSTED_CI, attestation


@pytest.fixture
def enqueue(admin):
    async def enqueue(*proposals):
        for proposal in proposals:
            await admin("Integration.Enqueue", proposal=proposal)

    return enqueue


def states(entries):
    return [entry["state"] for entry in entries]


async def test_a_run_goes_on_past_bad_entries(admin, acting_as, enqueue, history, propose):
    closed, first = await propose({"c": "1"}), await propose({"a.txt": "1\n"})
    conflicting, last = await propose({"a.txt": "2\n"}), await propose({"b.txt": "3\n"})
    unapproved = await propose({"d": "1"}, by=await acting_as("agent:bot", "writer"))
    order = [closed, first, conflicting, unapproved, last]
    await enqueue(*order)
    assert await admin.code("Integration.Enqueue", proposal=last) == "already_exists"
    await admin("Proposal.Close", id=closed)

    run = await (await acting_as("service:lander", "integrator"))(
        "Integration.RunQueue", stream="main"
    )

    assert [entry["proposal"] for entry in run["processed"]] == order[1:]
    assert states(run["processed"]) == ["done", "rejected", "blocked", "done"]
    outcomes = [entry["outcome"] for entry in run["processed"]]
    assert outcomes[1] == "conflict: a.txt"
    assert "insufficient_approvals" in outcomes[2]
    assert outcomes[3] == f"integrated as {await propose.head()}"
    assert run["stopped_at"] == unapproved
    assert history.git("log", "-1", "--format=%an", "main") == "service:lander"
    assert (await admin("Integration.ListQueue", stream="main"))["entries"][1:] == run["processed"]

    again = await admin("Integration.RunQueue", stream="main")
    assert again == {"processed": [], "stopped_at": "", "waiting": []}
    await admin("Proposal.Review", id=unapproved, decision="approve")
    await enqueue(unapproved, conflicting)
    listed = (await admin("Integration.ListQueue", stream="main"))["entries"]
    assert states(listed[4:]) == ["done", "queued", "queued"]
    run = await admin("Integration.RunQueue", stream="main")
    assert (states(run["processed"]), run["stopped_at"]) == (["done", "rejected"], conflicting)


async def test_a_check_that_never_reports_is_named_and_the_queue_moves_on(
    admin, acting_as, clock, enqueue, propose
):
    await propose.policy(trusted_issuers=[TRUSTED_CI], required_validations=[{"check": "tests"}])
    silent, since = await propose({"a.txt": "1\n"}), iso(clock.now)
    clock.advance(hours=3)
    await admin("Proposal.Review", id=silent, decision="comment")
    checked, runner = await propose({"b.txt": "2\n"}), await acting_as(CI, "runner")
    tree = (await admin("Integration.Prepare", proposal=checked))["candidate_tree"]
    await runner("Integration.SubmitAttestation", attestation=attestation(tree))
    await enqueue(silent, checked)

    processed = (await admin("Integration.RunQueue", stream="main"))["processed"]

    assert states(processed) == ["blocked", "done"]
    (blocker,) = (await admin("Integration.Prepare", proposal=silent))["blockers"]
    for said in (processed[0]["outcome"], blocker["message"]):
        assert f"since {since} for the check tests" in said


async def test_what_is_landed_or_closed_by_hand_leaves_the_queue_with_no_run(
    admin, enqueue, propose
):
    landed, closed = await propose({"a.txt": "1\n"}), await propose({"b.txt": "1\n"})
    await enqueue(landed, closed)
    await propose.land(landed)
    await admin("Proposal.Close", id=closed)
    entries = (await admin("Integration.ListQueue", stream="main"))["entries"]
    assert [(entry["state"], entry["outcome"]) for entry in entries] == [
        ("done", f"integrated as {await propose.head()}"),
        ("failed", "failed: The proposal was closed."),
    ]
    run = await admin("Integration.RunQueue", stream="main")
    assert (run["processed"], run["stopped_at"]) == ([], "")


@pytest.mark.parametrize("keep_waiting", [False, True])
async def test_a_run_does_not_bring_back_what_was_closed_under_it(
    admin, enqueue, propose, monkeypatch, keep_waiting
):
    await propose.policy(approvals={"min": 1})
    proposal, git = await propose({"a.txt": "1\n"}), RepoContext.git
    await enqueue(proposal)

    async def close_first(ctx, work):
        monkeypatch.setattr(RepoContext, "git", git)
        await admin("Proposal.Close", id=proposal)
        return await git(ctx, work)

    monkeypatch.setattr(RepoContext, "git", close_first)
    run = await admin("Integration.RunQueue", stream="main", keep_waiting=keep_waiting)
    assert (states(run["processed"]), run["waiting"]) == (["failed"], [])
    assert (await admin("Integration.ListQueue", stream="main"))["entries"] == run["processed"]


async def test_runs_at_once_process_each_entry_once(admin, enqueue, propose):
    proposals, processed = [await propose({f"{n}.txt": "x"}) for n in range(4)], []
    await enqueue(*proposals)

    async def run():
        processed.extend((await admin("Integration.RunQueue", stream="main"))["processed"])

    async with trio.open_nursery() as nursery:
        nursery.start_soon(run)
        nursery.start_soon(run)
    assert [entry["proposal"] for entry in processed] == proposals


@pytest.mark.logs_errors
async def test_an_entry_with_damaged_history_fails_alone(api, admin, enqueue, history, propose):
    damaged, sound = await propose({"a.txt": "1\n"}), await propose({"b.txt": "2\n"})
    await enqueue(damaged, sound)
    head = (await propose.get(damaged))["head"]
    (history.path / "objects" / head[:2] / head[2:]).unlink()
    api.services.repos.store.forget()
    run = await admin("Integration.RunQueue", stream="main")
    assert (states(run["processed"]), run["stopped_at"]) == (["failed", "done"], damaged)


async def test_a_queue_is_read_and_run_by_its_streams_name_and_scope(admin, acting_as):
    scoped = await acting_as("user:ann", "integrator", streams=["bot/*"])
    for name in ("Integration.ListQueue", "Integration.RunQueue"):
        assert await scoped.code(name, stream="main") == "permission_denied"
        assert await admin.code(name, stream="nowhere") == "not_found"
        assert await admin.code(name) == "invalid_argument"
