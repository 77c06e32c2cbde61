"""What agents and runners have done: runs, leases, jobs, and the audit log."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from quart import Response

from edge.access.admission import Need
from edge.api.routes import Call
from edge.core.errors import Code, Refusal
from edge.web.hosted.job_results import report_of
from edge.web.hosted.visit import REPO, Visit
from edge.web.pages import Pages
from edge.web.templating import counted

_MOST_LISTED = 200
_ENTRIES_A_PAGE = 100

ROUTES = pages = Pages()


class RunFilters(BaseModel):
    state: Literal["", "running"] = ""
    agent: str = ""


class LeaseFilters(BaseModel):
    state: Literal["", "all"] = ""


class JobFilters(BaseModel):
    state: str = ""


class Search(BaseModel):
    contains: str = ""
    before: Annotated[int, Field(ge=0, lt=2**63)] = 0


@pages.view(f"{REPO}/runs", Need.IDENTITY, RunFilters)
async def list_runs(call: Call) -> Response:
    visit, asked = Visit(call), call.input
    listed = await visit(
        "Agent.ListRuns", agent=asked.agent, active_only=bool(asked.state), limit=_MOST_LISTED
    )
    ids = {run.task_id for run in listed.runs if run.task_id}
    tasks = {one: await visit.find("Agent.GetTask", id=one) for one in ids}
    return await visit.page("runs", asked=asked, runs=listed.runs, tasks=tasks, most=_MOST_LISTED)


@pages.view(f"{REPO}/leases", Need.IDENTITY, LeaseFilters)
async def list_leases(call: Call) -> Response:
    visit, state = Visit(call), call.input.state
    listed = await visit("Agent.ListLeases", active_only=not state, limit=_MOST_LISTED)
    return await visit.page("leases", state=state, leases=listed.leases, most=_MOST_LISTED)


@pages.view(f"{REPO}/jobs", Need.IDENTITY, JobFilters)
async def list_jobs(call: Call) -> Response:
    visit, state = Visit(call), call.input.state
    listed = await visit("Execution.ListJobs", state=state, limit=_MOST_LISTED)
    jobs = [(job, report_of(job)) for job in listed.jobs]
    ids = {job.validation.proposal for job in listed.jobs}
    proposals = {one: (await visit("Proposal.Get", id=one)).proposal for one in ids}
    return await visit.page("jobs", state=state, jobs=jobs, proposals=proposals, most=_MOST_LISTED)


@pages.view(f"{REPO}/jobs/<id>", Need.IDENTITY)
async def show_job(call: Call) -> Response:
    visit = Visit(call)
    job = await visit("Execution.GetJob", job_id=call.path_values["id"])
    proposal = (await visit("Proposal.Get", id=job.validation.proposal)).proposal
    return await visit.page("job", job=job, report=report_of(job), proposal=proposal)


@pages.view(f"{REPO}/audit", Need.IDENTITY, Search)
async def list_audit(call: Call) -> Response:
    visit, asked = Visit(call), call.input
    sought = {"contains": asked.contains.strip(), "before_seq": asked.before}
    found = (await visit("Admin.ListAudit", **sought, limit=_ENTRIES_A_PAGE + 1)).entries
    entries = found[:_ENTRIES_A_PAGE]
    return await visit.page(
        "audit", asked=asked, entries=entries, has_more=len(found) > len(entries)
    )


@pages.form(f"{REPO}/audit/verify", Need.IDENTITY, on=list_audit)
async def verify_audit(call: Call) -> str:
    checked = await Visit(call)("Admin.VerifyAudit")
    if not checked.ok:
        raise Refusal(Code.object_corrupt, f"The log has been altered. {checked.detail}")
    return f"The chain of hashes holds over {counted(checked.entries, 'entry', 'entries')}."
