import pytest

from edge.repos import queue_driving
from tests.git.client import Folder
from tests.support.agwp import REPO
from tests.support.attesting import TRUSTED_CI, attestation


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
    assert ended == {fine: "done", conflicting: "rejected"}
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


@pytest.mark.parametrize(("end", "state"), [("run", "done"), ("land", "done"), ("close", "open")])
async def test_the_queue_settles_a_task_whose_agent_has_left(
    admin, history, propose, drive, bot, end, state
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

    await admin("Proposal.Review", id=made["id"], decision="approve")
    if end == "close":
        await admin("Proposal.Close", id=made["id"])
    else:
        await (drive() if end == "run" else propose.land(made["id"]))
    assert (await admin("Agent.GetTask", id=task))["state"] == state


@pytest.mark.parametrize("meanwhile", ["nothing", "the task is taken", "a new head"])
async def test_what_is_queued_again_unchanged_has_its_old_terms(
    admin, history, propose, require_checks, drive, bot, runner, clock, meanwhile
):
    async def task_now():
        found = await admin("Agent.GetTask", id=task)
        return found["state"], found["owner"]

    await require_checks(approvals={"min_for_agents": 0})
    task, fixer = (await admin("Agent.CreateTask", title="Fix"))["id"], await bot("fixer")
    head = await history.commit({"a.txt": "x"}, propose.base)
    made = await fixer("Proposal.Create", stream="main", head=head, title="Fix", task_id=task)
    proposal, tokens = made["id"], [(await fixer.lease("a.txt"))["fencing_token"]]
    await fixer("Integration.Enqueue", proposal=proposal, finishes_task=True, fencing_tokens=tokens)
    assert await task_now() == ("in_progress", "agent:fixer")
    await drive()
    await runner.run_next("fail")
    assert ((await drive())[0], await task_now()) == ({proposal: "rejected"}, ("open", ""))

    clock.advance(seconds=1)
    if meanwhile == "a new head":
        head = await history.commit({"a.txt": "y"}, head)
        await fixer("Proposal.Update", id=proposal, new_head=head)
    else:
        await admin("Integration.Recheck", proposal=proposal, check="tests")
    if meanwhile == "the task is taken":
        await (await bot("other")).start(task_id=task)
    await admin("Integration.Enqueue", proposal=proposal)
    await drive()
    await runner.run_next()
    assert ((await drive())[0], await task_now()) == {
        "nothing": ({proposal: "done"}, ("done", "agent:fixer")),
        "the task is taken": ({proposal: "done"}, ("in_progress", "agent:other")),
        "a new head": ({}, ("open", "")),
    }[meanwhile]


async def test_a_lease_on_everything_lets_a_slow_check_finish(
    admin, require_checks, queued, drive, bot, runner
):
    await require_checks(approvals={"min_for_agents": 0})
    slow, other = await queued({"slow.txt": "x"}), await bot("other")
    for name in "ab":
        quick = await queued({name: "x"}, by=other)
        await drive()
        assert (await runner.claim())["validation"]["proposal"] == slow
        await runner.run_next()
        assert (await drive())[0] == {quick: "done"}
    lease = await admin("Agent.AcquireLease", scope="**", exclusive=True, ttl_ms=60_000)
    tokens = [lease["lease"]["fencing_token"]]
    await admin("Integration.Enqueue", proposal=slow, fencing_tokens=tokens)
    quick = await queued({"c": "x"}, by=other)
    await drive()
    running = await runner.claim()
    await drive()
    await runner.run_next()
    assert list((await drive())[1]) == [slow, quick]
    await runner.finish(running)
    assert (await drive())[0] == {slow: "done"}


async def test_a_driver_that_the_policy_does_not_name_leaves_the_queue_as_it_is(
    propose, queued, drive, acting_as
):
    await propose.policy(integrators=["user:ivy"])
    proposal, ivy = await queued({"a.txt": "x"}), await acting_as("user:ivy", "integrator")
    ended, waiting = await drive()
    assert (ended, "(actor_not_allowed)" in waiting[proposal]["outcome"]) == ({}, True)
    (entry,) = (await ivy("Integration.RunQueue", stream="main"))["processed"]
    assert entry["state"] == "done"


@pytest.mark.parametrize("awaited", ["an approval", "an outside check", "a job that gave up"])
async def test_an_aged_pass_is_renewed_only_when_nothing_else_is_awaited(
    admin, require_checks, queued, drive, runner, clock, acting_as, awaited
):
    others = {
        "an outside check": [{"check": "other"}],
        "a job that gave up": [{"check": "other", "run": {"argv": ["x"]}}],
    }.get(awaited, [])
    await require_checks(*others, tests={"max_age_secs": 60}, approvals={"min": int(not others)})
    proposal = await queued({"a.txt": "x"}, by=await acting_as("user:ann", "writer"))
    await drive()
    job = await runner.claim()
    await runner.finish(job, attestation=runner.verdict(job, issued_at_ms=clock.now))
    if other := await runner.claim():
        await runner.client("Execution.FailJob", **runner.about(other))
    clock.advance(seconds=61)
    await drive()
    assert await runner.claim() is None

    if others:
        verdict = runner.verdict(job, id="other", check="other")
        await runner.client("Integration.SubmitAttestation", attestation=verdict)
    else:
        await admin("Proposal.Review", id=proposal, decision="approve")
    await drive()
    job = await runner.claim()
    await runner.finish(job, attestation=runner.verdict(job, issued_at_ms=clock.now))
    assert await drive() == ({proposal: "done"}, {})


@pytest.fixture
def merged(monkeypatch):
    """The proposals that the driver has merged to see what blocks them, two at most again."""
    merged, preview = [], queue_driving.preview
    monkeypatch.setattr(queue_driving, "MOST_MERGED_AGAIN", 2)
    monkeypatch.setattr(
        queue_driving, "preview", lambda ctx, id_: merged.append(id_) or preview(ctx, id_)
    )
    return merged


async def test_a_long_queue_is_merged_again_a_part_at_a_time(
    admin, propose, queued, drive, bot, merged
):
    fixer = await bot("fixer")
    line = [await queued({f"{number}.txt": "x"}, by=fixer) for number in range(6)]
    await drive()
    await drive()
    assert merged == line
    merged.clear()

    await propose.land(await propose({"4.txt": "conflicting"}))
    assert (list((await drive())[1]), merged) == (line, line[:2])
    await admin("Proposal.Review", id=line[5], decision="approve")
    assert (await drive())[0] == {line[5]: "done"}
    assert [(await drive())[0] for _ in range(2)] == [{}, {line[4]: "rejected"}]


async def test_an_outside_verdict_lands_an_entry_however_far_back(
    admin, propose, queued, drive, runner, merged
):
    await propose.policy(trusted_issuers=[TRUSTED_CI], required_validations=[{"check": "tests"}])
    line = [await queued({f"{number}.txt": "x"}) for number in range(4)]
    await drive()
    for proposal in reversed(line):
        tree = (await admin("Integration.Prepare", proposal=proposal))["candidate_tree"]
        await runner.client("Integration.SubmitAttestation", attestation=attestation(tree))
        assert (await drive())[0] == {proposal: "done"}


async def test_a_new_head_is_judged_afresh(admin, history, propose, queued, drive):
    await propose.policy(protected_paths=[{"glob": "db"}])
    proposal = await queued({"db": "x"})
    await drive()
    head = await history.commit({"a.txt": "x"}, propose.base)
    await admin("Proposal.Update", id=proposal, new_head=head)
    assert await drive() == ({proposal: "done"}, {})


async def test_another_writer_cannot_bring_or_spoil_a_holders_token(propose, bot):
    proposal = await propose({"a.txt": "x"}, by=await bot("holder"))
    other = await bot("other")
    sent = {"proposal": proposal, "fencing_tokens": [1]}
    assert await other.code("Integration.Enqueue", **sent) == "permission_denied"


async def test_deleting_a_stream_fails_its_entries_and_frees_their_tasks(
    api, admin, history, propose, bot, tmp_path
):
    await admin("Stream.Create", name="next", from_rev="main")
    task, fixer = (await admin("Agent.CreateTask", title="Fix"))["id"], await bot("fixer")
    await fixer.start(task_id=task)
    head = await history.commit({"a.txt": "x"}, propose.base)
    made = await fixer("Proposal.Create", stream="next", head=head, title="Fix", task_id=task)
    await fixer("Integration.Enqueue", proposal=made["id"], finishes_task=True)
    await fixer("Agent.Complete", run_id=fixer.run_id, status="completed")
    folder = await Folder.init(tmp_path / "clone", f"http://127.0.0.1:{api.port}", admin.token)
    await folder.git("push", "origin", ":refs/heads/next")
    assert (await admin("Agent.GetTask", id=task))["state"] == "open"
    await admin("Stream.Create", name="next", from_rev="main")
    (entry,) = (await admin("Integration.ListQueue", stream="next"))["entries"]
    assert (entry["state"], entry["outcome"]) == ("failed", "failed: The stream was deleted.")


async def test_checks_of_unapproved_work_keep_no_other_from_a_runner(
    admin, require_checks, queued, drive, bot, runner
):
    await require_checks()
    fixer = await bot("fixer")
    unapproved = [await queued({f"{number}.txt": "x"}, by=fixer) for number in range(4)]
    await drive()
    assert await jobs_in(admin, "queued") == unapproved[:1]
    await runner.claim()
    await drive()
    ready = await queued({"a.txt": "x"})
    await drive()
    assert await jobs_in(admin, "queued") == [unapproved[1], ready]


async def test_a_bound_credential_leaves_other_runs_proposals_alone(
    admin, propose, queued, bot, require_checks
):
    await admin("Admin.GrantRole", subject="agent:lead", role="integrator", repo=REPO)
    lead = await bot("lead")
    own, others = [
        await queued({name: "x"}, by=by) for name, by in [("x", lead), ("y", await bot("other"))]
    ]
    await require_checks()
    bound = await lead.bound(admin)
    for name in ("Integration.RequestValidation", "Integration.Prepare"):
        assert (
            await bound.code(name, proposal=others, enqueue_validations=True) == "permission_denied"
        )
    answer = await bound("Integration.RunQueue", stream="main")
    assert [entry["proposal"] for entry in answer["processed"]] == [own]
