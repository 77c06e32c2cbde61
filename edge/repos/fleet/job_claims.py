"""A runner's side of a job: claiming it, keeping the claim, and saying how it went."""

import math

import orjson
import trio

from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import DAY, HOUR, SECOND, iso
from edge.core.errors import Code, Refusal
from edge.repos.context import Context, RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet.jobs import KIND, existing_job, job_message, save
from edge.repos.limits import MAX_MESSAGE_BYTES, MAX_WAIT_MS, bounded_text, invalid
from edge.repos.policy import attestations
from storage import jobs, repos
from storage.attestations import Attestation
from storage.jobs import Job
from storage.repos import Repo

MAX_RESULT_BYTES = 256 * 1024
_CLAIM = "jobs.claim"
_USUAL_CLAIM_MS = 120 * SECOND
_LONGEST_WORKER, _LONGEST_BRIEF, _LONGEST_ERROR_LISTED = 256, 4096, 4096

Claimed = pb.HeartbeatJobRequest | pb.CompleteJobRequest | pb.FailJobRequest


@operation("Execution.ClaimJob", waits=True)
async def claim(ctx: Context, request: pb.ClaimJobRequest) -> pb.ClaimJobResponse:
    claimant, claim_ms = _claimant(ctx, request.worker), _claim_ms(request.lease_ms)
    if request.wait_ms < 0:
        raise invalid("wait_ms: must not be negative.")
    gives_up = trio.current_time() + min(request.wait_ms, MAX_WAIT_MS) / SECOND

    def take(edit: Edit) -> pb.Job | None:
        if not (job := jobs.next_to_claim(edit.db, edit.repo.id, edit.now)):
            return None  # another runner was first
        held = job._replace(state="claimed", attempts=job.attempts + 1, claimed_by=claimant)
        held = held._replace(claimed_until_ms=edit.now + claim_ms)
        return job_message(edit.repo.name, save(edit, held, "job.claim", worker=claimant))

    while True:
        ctx.confirm()
        queued, (due_ms, repo) = ctx.repos.job_queued, _next_due(ctx, request)
        seconds = (due_ms - ctx.repos.clock()) / SECOND
        if repo and seconds <= 0:
            if job := await ctx.in_repo(repo.name, _CLAIM).write(take):
                return pb.ClaimJobResponse(job=job)
        elif trio.current_time() < gives_up and not ctx.repos.is_stopping:
            with trio.move_on_at(min(gives_up, trio.current_time() + seconds)):
                await queued.wait()
        else:
            return pb.ClaimJobResponse()


@operation("Execution.HeartbeatJob")
async def heartbeat(ctx: RepoContext, request: pb.HeartbeatJobRequest) -> pb.Job:
    claim_ms = _claim_ms(request.lease_ms)

    def record(edit: Edit) -> Job:
        job = _held(ctx, edit, request, Code.not_found)
        return save(edit, job._replace(claimed_until_ms=edit.now + claim_ms))

    return job_message(ctx.repo.name, await ctx.write(record))


@operation("Execution.CompleteJob")
async def complete(ctx: RepoContext, request: pb.CompleteJobRequest) -> pb.Job:
    if not (request.stale or request.HasField("attestation")):
        raise invalid("attestation: required, unless the candidate was stale.")
    verdict = None if request.stale else attestations.checked(request.attestation, ctx.actor)
    result, brief = _checked_result(request)

    def record(edit: Edit) -> Job:
        job = existing_job(edit.db, edit.repo.id, request.job_id)
        if request.stale and job.state == "cancelled":
            return job  # the server found that out first
        job = _held(ctx, edit, request, Code.failed_precondition)
        if verdict:
            _require_match(pb.Validation.FromString(job.validation), verdict)
            attestations.record(edit, verdict)
        done = job._replace(state="succeeded", was_stale=request.stale, brief=brief, error="")
        said = verdict.result if verdict else "stale"
        return save(edit, done._replace(claimed_until_ms=0), "job.complete", result, verdict=said)

    job = await ctx.write(record)
    return job_message(ctx.repo.name, job, result if job.state == "succeeded" else "")


@operation("Execution.FailJob")
async def fail(ctx: RepoContext, request: pb.FailJobRequest) -> pb.Job:
    error = bounded_text(request.error, "error", MAX_MESSAGE_BYTES)[:_LONGEST_ERROR_LISTED]
    if not 0 <= request.retry_after_ms <= DAY:
        raise invalid(f"retry_after_ms: expected 0 to {DAY}, which is 24 hours.")

    def record(edit: Edit) -> Job:
        job = _held(ctx, edit, request, Code.not_found)
        again_at = edit.now + request.retry_after_ms if request.retry_after_ms else None
        return _let_go(edit, job, "job.fail", error, again_at)

    return job_message(ctx.repo.name, await ctx.write(record))


def expire(edit: Edit, job: Job) -> None:
    """It keeps its place in the line."""
    error = f"The claim of {job.claimed_by} lapsed at {iso(job.claimed_until_ms)}."
    _let_go(edit, job, "job.expire", error, job.available_at_ms)


def _let_go(edit: Edit, job: Job, topic: str, error: str, again_at: int | None) -> Job:
    job = job._replace(state="failed", error=error, claimed_until_ms=0)
    if again_at is not None and job.attempts < job.last_attempt:
        job = job._replace(state="queued", claimed_by="", available_at_ms=again_at)
    return save(edit, job, topic, error=error)


def _next_due(ctx: Context, request: pb.ClaimJobRequest) -> tuple[float, Repo | None]:
    """When the next job that the caller may take can be claimed, and where it is."""
    if request.repo:
        ctx.in_repo(request.repo, _CLAIM)
    elif not ctx.principal.authority.can_somewhere(_CLAIM):
        raise Refusal(Code.forbidden, f"Claiming jobs needs {_CLAIM}, which the runner role has.")
    if not request.kinds or KIND in request.kinds:
        for due_ms, repo_id in jobs.next_available(ctx.db):
            repo = repos.by_id(ctx.db, repo_id)
            if request.repo in ("", repo.name) and ctx.principal.authority.can(_CLAIM, repo.name):
                return due_ms, repo
    return math.inf, None


def _held(ctx: RepoContext, edit: Edit, request: Claimed, if_lost: Code) -> Job:
    if ctx.repos.settings.require_job_fencing and not request.fencing_token:
        raise invalid("fencing_token: required by this server. Send the claim's `attempts`.")
    job = existing_job(edit.db, edit.repo.id, request.job_id)
    is_callers = job.claimed_by == _claimant(ctx, request.worker)
    if job.state != "claimed":
        why = f"the job has been {job.state} since {iso(job.updated_at_ms)}. {job.error}"
    elif not is_callers or request.fencing_token not in (0, job.attempts):
        why = f"{job.claimed_by} holds it, as attempt {job.attempts}."
    elif job.claimed_until_ms <= edit.now:
        why = f"it lapsed at {iso(job.claimed_until_ms)}."
    else:
        return job
    message = f"The claim on {job.id} is not yours: {why}".strip()
    raise Refusal(if_lost, message, job=job.id, state=job.state)


def _require_match(asked: pb.Validation, verdict: Attestation) -> None:
    expected = {
        "tree_id": asked.tree_id,
        "check": asked.check,
        "policy_version": asked.policy_version,
        "environment_digest": asked.required_environment_digest or verdict.environment_digest,
    }
    for field, value in expected.items():
        if getattr(verdict, field) != value:
            raise invalid(f"attestation.{field}: the job is for {value}.")


def _checked_result(request: pb.CompleteJobRequest) -> tuple[str, str]:
    """The result's JSON, whole and as listings show it."""
    text = bounded_text(request.result_json, "result", MAX_RESULT_BYTES)
    try:
        result = orjson.loads(text or ('{"stale": true}' if request.stale else "null"))
        orjson.dumps([[[[result]]]])  # it must still be encodable inside an answer
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        raise invalid("result: expected JSON, nested less than 250 deep.") from None
    whole = brief = orjson.dumps(result)
    if len(brief) > _LONGEST_BRIEF and isinstance(result, dict):
        short = {name: one for name, one in result.items() if len(orjson.dumps(one)) <= 512}
        brief = orjson.dumps(short)
    return whole.decode(), brief.decode() if len(brief) <= _LONGEST_BRIEF else "null"


def _claimant(ctx: Context, worker: str) -> str:
    if not bounded_text(worker, "worker", _LONGEST_WORKER).isprintable():
        raise invalid("worker: expected printable characters.")
    return f"{ctx.principal.identity}|{worker}"


def _claim_ms(asked: int) -> int:
    if asked < 0:
        raise invalid("lease_ms: must not be negative.")
    return min(asked or _USUAL_CLAIM_MS, HOUR)
