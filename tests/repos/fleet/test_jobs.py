import pytest
import trio

from edge.repos.fleet.timers import Timers
from tests.support.agwp import REPO, Failed
from tests.support.fleet import next_topic
from tests.support.proposing import codes
from tests.support.time import eventually


@pytest.fixture
async def proposal(propose, require_checks):
    await require_checks()
    return await propose({"a.txt": "new\n"})


@pytest.fixture
def ask(admin, proposal):
    async def ask(**fields):
        return (await admin("Integration.RequestValidation", proposal=proposal, **fields))["jobs"]

    return ask


async def states(admin, proposal):
    preview = await admin("Integration.Prepare", proposal=proposal)
    return [(check["state"], check["job_id"]) for check in preview["validations"]]


def is_waiting(api):
    return api.services.repos.job_queued.statistics().tasks_waiting


async def test_one_job_is_made_for_each_check_that_can_run(admin, propose, require_checks, clock):
    lint = {"check": "lint", "run": {"argv": ["ruff"], "network": True, "env": {"A": "b"}}}
    await require_checks(lint, {"check": "by hand"}, tests={"environment_digest": "sha256:1"})
    proposal = await propose({"a.txt": "new\n"})
    (job,) = (await admin("Integration.RequestValidation", proposal=proposal, checks=["tests"]))[
        "jobs"
    ]
    preview = await admin("Integration.Prepare", proposal=proposal, enqueue_validations=True)
    limits = {"timeout_secs": 600, "memory_mb": 0, "cpu_secs": 0, "max_pids": 0}
    assert job == {
        "id": job["id"],
        "repo": REPO,
        "kind": "validate",
        "state": "queued",
        "validation": {
            "proposal": proposal,
            "check": "tests",
            "tree_id": preview["candidate_tree"],
            "policy_version": 1,
            "stream": "main",
            "run": {"argv": ["make", "test"], **limits, "network": False, "image": "", "env": {}},
            "required_environment_digest": "sha256:1",
        },
        "result": None,
        "error": "",
        "attempts": 0,
        "claimed_by": "",
        "claimed_until_ms": 0,
        "created_at_ms": clock.now,
        "updated_at_ms": clock.now,
    }
    same, linting = preview["jobs"]
    assert (same, linting["validation"]["run"]["env"]) == (job, {"A": "b"})
    assert await states(admin, proposal) == [
        ("pending", job["id"]),
        ("pending", linting["id"]),
        ("missing", ""),
    ]
    assert "No runner has its job" in preview["blockers"][0]["message"]
    assert (await admin("Execution.ListJobs"))["jobs"] == [linting, job]


@pytest.mark.parametrize(("verdict", "status"), [("pass", "integrated"), ("fail", "denied")])
async def test_a_runners_verdict_decides(
    admin, propose, proposal, ask, runner, clock, verdict, status
):
    await ask()
    job = await runner.claim()
    assert (job["claimed_by"], job["claimed_until_ms"]) == ("service:ci|w", clock.now + 120_000)
    assert await runner.claim() is None
    tree = job["validation"]["tree_id"]
    page = await runner.client("Execution.GetCandidate", proposal=proposal, expected_tree_id=tree)
    assert [entry["path"] for entry in page["entries"]] == ["a.txt", "b.txt"]
    done = await runner.finish(job, verdict, result={"output": "ok"})
    assert (done["state"], done["result"]) == ("succeeded", {"output": "ok"})
    assert await admin("Execution.GetJob", job_id=job["id"]) == done
    assert await ask() == []
    assert (await propose.land(proposal))["status"] == status


async def test_a_waiting_runner_is_woken_by_a_job(api, ask, runner):
    claimed = []

    async def wait():
        claimed.append(await runner.claim(wait_ms=30_000))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(wait)
        await eventually(lambda: is_waiting(api))
        (job,) = await ask()
    assert [one["id"] for one in claimed] == [job["id"]]
    assert await runner.claim(wait_ms=20) is None


async def test_a_runner_that_left_or_lost_its_role_claims_nothing(api, admin, ask, runner):
    headers = {"Request-Timeout": "100"}
    left = await runner.client.failure("Execution.ClaimJob", wait_ms=30_000, headers=headers)
    assert left.code == "deadline_exceeded"
    await eventually(lambda: not is_waiting(api))

    async def wait():
        with pytest.raises(Failed, match="permission_denied"):
            await runner.claim(wait_ms=30_000)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(wait)
        await eventually(lambda: is_waiting(api))
        await admin("Admin.RevokeRole", subject="service:ci", role="runner", repo=REPO)
        await ask()
    assert [job["attempts"] for job in await ask()] == [0]


async def test_a_runner_claims_only_where_and_what_it_may(admin, ask, runner, acting_as):
    await ask()
    await admin("Repository.Create", name="acme/other")
    await admin("Admin.GrantRole", subject="service:far", role="runner", repo="acme/other")
    far, ann = await acting_as("service:far"), await acting_as("user:ann", "writer")
    assert await far("Execution.ClaimJob") == {}
    assert await far.code("Execution.ClaimJob", repo=REPO) == "not_found"
    assert await ann.code("Execution.ClaimJob") == "permission_denied"
    assert await runner.claim(kinds=["build"]) is None
    assert await runner.claim(kinds=["validate"])


async def test_a_lost_claim_stores_nothing(admin, proposal, ask, runner, clock):
    await ask()
    first = await runner.claim(lease_ms=5000)
    clock.advance(seconds=4)
    beat = await runner.client("Execution.HeartbeatJob", **runner.about(first, lease_ms=5000))
    assert beat["claimed_until_ms"] == clock.now + 5000
    clock.advance(seconds=5)
    second = await runner.claim(wait_ms=10_000)
    assert (second["id"], second["attempts"]) == (first["id"], 2)

    for lost in (runner.about(first), runner.about(second, worker="another", fencing_token=0)):
        assert await runner.client.code("Execution.HeartbeatJob", **lost) == "not_found"
        assert await runner.client.code("Execution.FailJob", **lost) == "not_found"
        late = await runner.client.code(
            "Execution.CompleteJob", **lost, attestation=runner.verdict(first)
        )
        assert late == "failed_precondition"
    assert await states(admin, proposal) == [("pending", first["id"])]
    assert (await runner.finish(second, fencing_token=0))["state"] == "succeeded"


@pytest.mark.settings(repos={"require_job_fencing": True})
async def test_a_server_may_insist_on_fencing(ask, runner):
    await ask()
    unfenced = runner.about(await runner.claim(), fencing_token=0)
    assert await runner.client.code("Execution.HeartbeatJob", **unfenced) == "invalid_argument"


async def test_a_job_is_tried_five_times_and_then_says_why(admin, proposal, ask, runner, clock):
    await ask()
    for attempt in range(1, 6):
        job = await runner.claim()
        failure = runner.about(job, error="No disk", retry_after_ms=1000)
        failed = await runner.client("Execution.FailJob", **failure)
        assert (failed["attempts"], failed["state"]) == (
            attempt,
            "queued" if attempt < 5 else "failed",
        )
        assert await runner.claim() is None
        (blocker,) = (await admin("Integration.Prepare", proposal=proposal))["blockers"]
        assert blocker["message"].endswith(': "No disk".')
        clock.advance(seconds=1)
    assert await ask() == (await admin("Execution.ListJobs", state="failed"))["jobs"] == [failed]
    (blocker,) = (await admin("Integration.Prepare", proposal=proposal))["blockers"]
    assert blocker["message"].endswith('Its job gave up: "No disk".')

    again = await admin("Integration.Recheck", proposal=proposal, check="tests")
    assert (again["voided"], again["job"]["state"]) == ([], "queued")
    job = await runner.claim()
    assert job["attempts"] == 6
    assert (await runner.client("Execution.FailJob", **runner.about(job)))["state"] == "failed"


async def test_a_claim_that_lapses_is_announced(admin, ask, runner, clock):
    await ask()
    job = await runner.claim()
    clock.advance(seconds=120)
    async with admin.subscribe(topics="job.expire", after_seq=0) as next_event:
        lapse = (await next_topic(next_event))["payload"]
    assert (lapse["target"], lapse["details"]["state"]) == (job["id"], "queued")


async def test_a_verdict_must_be_for_what_was_asked(propose, require_checks, admin, runner):
    await require_checks(tests={"environment_digest": "sha256:1"})
    await admin("Integration.RequestValidation", proposal=await propose({"a.txt": "x"}))
    job, right = await runner.claim(), {"environment_digest": "sha256:1"}
    for wrong in [
        {"tree_id": "0" * 40},
        {"check": "x"},
        {"policy_version": 2},
        {"environment_digest": ""},
    ]:
        sent = runner.about(job, attestation=runner.verdict(job, **right | wrong))
        failure = await runner.client.failure("Execution.CompleteJob", **sent)
        assert failure.message.startswith(f"attestation.{next(iter(wrong))}: the job is for")
    assert (
        await runner.client.code("Execution.CompleteJob", **runner.about(job)) == "invalid_argument"
    )
    assert await runner.finish(job, attestation=runner.verdict(job, **right))


async def test_a_listing_leaves_out_long_output(admin, ask, runner):
    await ask()
    job, result = await runner.claim(), {"exit_code": 1, "output": "x" * 200_000}
    with pytest.raises(Failed, match="result: at most"):
        await runner.finish(job, result={"output": "x" * 300_000})
    await runner.finish(job, result=result)
    assert (await admin("Execution.GetJob", job_id=job["id"]))["result"] == result
    assert (await admin("Execution.ListJobs"))["jobs"][0]["result"] == {"exit_code": 1}


async def test_long_output_is_kept_for_thirty_days(api, admin, ask, runner, clock):
    await ask()
    job, result = await runner.claim(), {"exit_code": 1, "output": "x" * 5000}
    await runner.finish(job, result=result)
    timers = Timers(api.services.repos, api.services.access)
    for days, kept in [(29, result), (2, {"exit_code": 1})]:
        clock.advance(days=days)
        await timers.tick()
        assert (await admin("Execution.GetJob", job_id=job["id"]))["result"] == kept


async def test_a_candidate_is_stale_once_the_stream_moves(
    admin, propose, proposal, ask, runner, history, set_head
):
    await ask()
    job = await runner.claim()
    asked = {"proposal": proposal, "expected_tree_id": job["validation"]["tree_id"]}
    token = (await admin("Execution.GetCandidate", proposal=proposal, page_size=1))[
        "next_page_token"
    ]
    rest = await admin("Execution.GetCandidate", proposal=proposal, page_token=token)
    assert [entry["path"] for entry in rest["entries"]] == ["b.txt"]

    for files in ({"a.txt": "conflicting\n"}, {"b.txt": "moved\n"}):
        await set_head(await history.commit(files, propose.base))
        for fields in (asked, {"proposal": proposal, "page_token": token}):
            assert await admin.code("Execution.GetCandidate", **fields) == "stale_candidate"
    done = await runner.client("Execution.CompleteJob", **runner.about(job, stale=True))
    assert done["result"] == {"stale": True}
    assert (await ask())[0]["id"] != job["id"]

    await set_head(propose.base)
    assert [(one["id"], one["state"]) for one in await ask()] == [(job["id"], "queued")]


async def test_closing_a_proposal_cancels_its_jobs(admin, proposal, ask, runner):
    await ask()
    job = await runner.claim()
    await admin("Proposal.Close", id=proposal)
    assert await admin.code("Execution.GetCandidate", proposal=proposal) == "stale_candidate"
    assert await runner.client.code("Execution.HeartbeatJob", **runner.about(job)) == "not_found"
    ended = await runner.client("Execution.CompleteJob", **runner.about(job, stale=True))
    assert (ended["state"], ended["error"]) == ("cancelled", "The proposal was closed.")


async def test_a_pass_that_has_grown_old_is_run_again(
    admin, propose, require_checks, runner, clock
):
    await require_checks(tests={"max_age_secs": 60})
    asking = {"proposal": await propose({"a.txt": "x"})}
    await admin("Integration.RequestValidation", **asking)
    job = await runner.claim()
    await runner.finish(job, attestation=runner.verdict(job, issued_at_ms=clock.now))
    clock.advance(seconds=61)
    (again,) = (await admin("Integration.RequestValidation", **asking))["jobs"]
    assert (again["id"], again["state"]) == (job["id"], "queued")


async def test_an_integrator_voids_a_failure_and_the_check_runs_again(
    admin, propose, proposal, ask, runner, acting_as
):
    ivy, recheck = (
        await acting_as("user:ivy", "integrator"),
        {"proposal": proposal, "check": "tests"},
    )
    assert await ivy.code("Integration.Recheck", **recheck) == "failed_precondition"
    await ask()
    job = await runner.claim()
    failure = runner.verdict(job, "fail")
    await runner.finish(job, "fail")

    again = await ivy("Integration.Recheck", **recheck, reason="The mirror was down")
    assert (again["voided"], again["job"]["id"]) == ([failure["id"]], job["id"])
    (entry,) = await propose.audited("attestation.void")
    assert (entry["actor"], entry["details"]["reason"]) == ("user:ivy", "The mirror was down")
    await runner.client("Integration.SubmitAttestation", attestation=failure)
    listed = await admin("Integration.ListAttestations", tree_id=failure["tree_id"])
    assert listed["attestations"] == [failure | {"voided_by": "user:ivy"}]
    assert codes(await propose.land(proposal)) == ["missing_validation"]
    await runner.run_next()
    assert (await propose.land(proposal))["status"] == "integrated"
