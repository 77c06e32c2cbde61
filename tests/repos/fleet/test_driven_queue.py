import pytest

from edge.repos import queue_driving


@pytest.fixture
def queued(admin, propose):
    async def queued(files, **fields):
        proposal = await propose(files, **fields)
        await admin("Integration.Enqueue", proposal=proposal)
        return proposal

    return queued


@pytest.fixture
def drive(admin):
    async def drive():
        """What became of each entry, and those that wait."""
        answer = await admin("Integration.RunQueue", stream="main", keep_waiting=True)
        ended = {entry["proposal"]: entry["state"] for entry in answer["processed"]}
        return ended, {entry["proposal"]: entry for entry in answer["waiting"]}

    return drive


async def jobs_in(admin, state):
    found = (await admin("Execution.ListJobs", state=state))["jobs"]
    return [job["validation"]["proposal"] for job in reversed(found)]


async def test_each_candidate_is_checked_again_when_the_stream_moves(
    admin, require_checks, queued, drive, runner
):
    await require_checks()
    first, second = await queued({"a.txt": "1"}), await queued({"b.txt": "2"})
    assert list((await drive())[1]) == await jobs_in(admin, "queued") == [first, second]
    await runner.run_next()
    outdated = await runner.claim()
    ended, waiting = await drive()
    assert (ended, list(waiting)) == ({first: "done"}, [second])
    lost = await runner.client.failure("Execution.HeartbeatJob", **runner.about(outdated))
    assert (lost.code, "has a new candidate" in lost.message) == ("not_found", True)
    checked = await runner.run_next()
    assert await drive() == ({second: "done"}, {})
    landed = await admin("Tree.GetTree", rev="main")
    assert (
        landed["tree_id"] == checked["validation"]["tree_id"] != outdated["validation"]["tree_id"]
    )


async def test_what_waits_says_for_what_and_since_when_and_holds_up_nothing(
    admin, propose, queued, drive, bot, clock
):
    began = clock.now
    unapproved = await queued({"a.txt": "1"}, by=await bot("fixer"))
    await drive()
    clock.advance(minutes=5)
    fine, conflicting = await queued({"b.txt": "2"}), await queued({"b.txt": "3"})
    closed = await queued({"c.txt": "4"})
    await admin("Proposal.Close", id=closed)
    ended, waiting = await drive()
    assert ended == {fine: "done", conflicting: "rejected", closed: "failed"}
    assert waiting[unapproved]["waiting_since_ms"] == began
    assert "needs people's approval" in waiting[unapproved]["outcome"]
    assert (await admin("Integration.ListQueue", stream="main"))["entries"][0] == waiting[
        unapproved
    ]

    before = await propose.audited("")
    assert await drive() == ({}, waiting)
    assert await propose.audited("") == before  # or a driver would wake itself for ever
    await admin("Proposal.Review", id=unapproved, decision="approve")
    assert await drive() == ({unapproved: "done"}, {})


async def test_a_check_that_never_reports_holds_up_nothing(require_checks, queued, drive, runner):
    await require_checks()
    stuck, good, bad = [await queued({f"{name}.txt": "x"}) for name in "xyz"]
    await drive()
    await runner.claim()
    await runner.run_next()
    ended, waiting = await drive()
    assert (ended, list(waiting)) == ({good: "done"}, [stuck, bad])
    assert waiting[stuck]["outcome"].startswith("blocked: Waiting since 2027-01-15T08:00:00.000Z")
    await runner.claim()
    await runner.run_next("fail")
    assert (await drive())[0] == {bad: "rejected"}


async def test_runners_go_first_to_what_only_a_check_keeps_back(
    admin, require_checks, queued, drive, bot, monkeypatch
):
    monkeypatch.setattr(queue_driving, "MOST_CHECKED_AT_ONCE", 2)
    await require_checks()
    await queued({"x.txt": "x"}, by=await bot("fixer"))
    ready = [await queued({f"{name}.txt": "x"}) for name in "yz"]
    assert len((await drive())[1]) == 3
    assert await jobs_in(admin, "queued") == ready


async def test_a_holder_brings_a_new_token_and_keeps_its_place(admin, propose, queued, drive, bot):
    await propose.policy(approvals={"min_for_agents": 0})
    holder = await bot("holder")
    proposal, lease = await queued({"a.txt": "x"}, by=holder), await holder.lease("a.txt")
    entry = (await drive())[1][proposal]
    assert "Send its fencing token" in entry["outcome"]
    again = {"proposal": proposal, "fencing_tokens": [lease["fencing_token"]]}
    assert await holder("Integration.Enqueue", **again) == entry
    assert await holder.code("Integration.Enqueue", **again) == "already_exists"
    assert await drive() == ({proposal: "done"}, {})


@pytest.mark.parametrize(("lands", "state"), [(True, "done"), (False, "open")])
async def test_the_queue_settles_a_task_whose_agent_has_left(
    admin, history, propose, drive, bot, lands, state
):
    task, fixer = (await admin("Agent.CreateTask", title="Fix"))["id"], await bot("fixer")
    await fixer.start(task_id=task)
    head = await history.commit({"a.txt": "x"}, propose.base)
    made = await fixer("Proposal.Create", stream="main", head=head, title="Fix", task_id=task)
    enqueue = {"proposal": made["id"], "finishes_task": True}
    assert (
        await (await bot("other")).code("Integration.Enqueue", **enqueue) == "failed_precondition"
    )
    await fixer("Integration.Enqueue", **enqueue)
    await fixer("Agent.Complete", run_id=fixer.run_id, status="completed", give_back_task=True)
    await drive()
    assert (await admin("Agent.GetTask", id=task))["state"] == "in_progress"

    if lands:
        await admin("Proposal.Review", id=made["id"], decision="approve")
    else:
        await admin("Proposal.Close", id=made["id"])
    await drive()
    assert (await admin("Agent.GetTask", id=task))["state"] == state
