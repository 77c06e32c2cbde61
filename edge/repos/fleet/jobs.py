"""Jobs: one for each check of each candidate. Here they are made, queued again and cancelled."""

from edge.common.agwp import agwp_pb2 as pb
from edge.common.times import SECOND
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos.edit import Edit
from edge.repos.policy.document import RequiredValidation
from storage import jobs
from storage.database import Db
from storage.jobs import Job
from storage.proposals import Proposal

KIND = "validate"
ATTEMPTS = 5
UNFINISHED = ("queued", "claimed")


def existing_job(db: Db, repo_id: int, job_id: str) -> Job:
    if job := jobs.by_id(db, repo_id, job_id):
        return job
    raise Refusal(Code.not_found, "There is no such job.", job=job_id[:255])


def job_message(repo: str, job: Job, whole_result: str = "") -> pb.Job:
    return pb.Job(
        id=job.id,
        repo=repo,
        kind=KIND,
        state=job.state,
        validation=pb.Validation.FromString(job.validation),
        result_json=whole_result or job.brief,
        error=job.error,
        attempts=job.attempts,
        claimed_by=job.claimed_by,
        claimed_until_ms=job.claimed_until_ms,
        created_at_ms=job.created_at_ms,
        updated_at_ms=job.updated_at_ms,
    )


def save(edit: Edit, job: Job, topic: str = "", result: str = "", /, **details: object) -> Job:
    job = job._replace(updated_at_ms=edit.now)
    jobs.update(edit.db, job, result)
    if topic:
        _audit(edit, topic, job, **details)
    return job


def add(edit: Edit, proposal: Proposal, tree: str, version: int, check: RequiredValidation) -> Job:
    assert check.run
    validation = pb.Validation(
        proposal=proposal.id,
        check=check.check,
        tree_id=tree,
        policy_version=version,
        stream=proposal.stream,
        run=pb.RunSpec(**check.run.model_dump()),
        required_environment_digest=check.environment_digest,
    )
    subject = proposal.id, check.check, tree, version, validation.SerializeToString()
    job = Job(edit.repo.id, new_id("job_"), *subject, edit.now, edit.now, edit.now, ATTEMPTS)
    jobs.add(edit.db, job)
    _audit(edit, "job.enqueue", job)
    return job


def run_again(edit: Edit, job: Job) -> Job:
    """A runner that keeps calling a candidate stale does not earn the job more attempts."""
    is_on_trial = job.was_stale and job.attempts < job.last_attempt
    last = job.last_attempt if is_on_trial else job.attempts + ATTEMPTS
    blank = job._replace(**Job._field_defaults)
    fresh = blank._replace(attempts=job.attempts, available_at_ms=edit.now, last_attempt=last)
    return save(edit, fresh, "job.enqueue")


def is_due_again(job: Job, check: RequiredValidation, now: int) -> bool:
    """For a job whose check still has no verdict that counts."""
    if job.was_stale:
        return job.attempts < job.last_attempt
    has_aged = 0 < check.max_age_secs * SECOND < now - job.updated_at_ms
    return job.state == "cancelled" or (job.state == "succeeded" and has_aged)


def cancel(edit: Edit, proposal: str, why: str, *, but_for: tuple[str, int] | None = None) -> None:
    """`but_for` is a tree and a policy version. A runner hears at its next heartbeat."""
    for job in jobs.unfinished(edit.db, edit.repo.id, proposal):
        if (job.tree_id, job.policy_version) != but_for:
            save(edit, job._replace(state="cancelled", error=why, claimed_until_ms=0), "job.cancel")


def _audit(edit: Edit, topic: str, job: Job, **details: object) -> None:
    subject = {"proposal": job.proposal, "check": job.check_name, "tree": job.tree_id}
    edit.audit(topic, job.id, state=job.state, attempts=job.attempts, **subject, **details)
