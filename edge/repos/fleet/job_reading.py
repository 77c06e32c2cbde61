"""Listing jobs, and reading one with its whole result."""

from edge.common.agwp import agwp_pb2 as pb
from edge.repos.context import RepoContext, operation
from edge.repos.fleet.jobs import UNFINISHED, existing_job, job_message
from edge.repos.limits import invalid, page_size
from edge.repos.proposals import existing_proposal
from storage import jobs
from storage.database import Db

_STATES = (*UNFINISHED, "succeeded", "failed", "cancelled")


@operation("Execution.ListJobs")
async def list_jobs(ctx: RepoContext, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
    if request.state not in ("", *_STATES):
        raise invalid(f"state: expected one of {', '.join(_STATES)}.")
    proposal = request.proposal and existing_proposal(ctx.db, ctx.repo.id, request.proposal).id
    filters = request.state, proposal, page_size(request.limit)
    found = await ctx.read(lambda db: jobs.newest(db, ctx.repo.id, *filters))
    return pb.ListJobsResponse(jobs=(job_message(ctx.repo.name, job) for job in found))


@operation("Execution.GetJob")
async def get(ctx: RepoContext, request: pb.JobRequest) -> pb.Job:
    def read(db: Db) -> pb.Job:
        job = existing_job(db, ctx.repo.id, request.job_id)
        return job_message(ctx.repo.name, job, jobs.whole_result(db, job.id))

    return ctx.repos.database.read_inline(read)
