"""Runs: an agent at work. What a run holds ends with it."""

from edge.access.run_binding import how_it_ended
from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import AGENT
from edge.common.times import SECOND
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet import tasks
from edge.repos.fleet.agents import OPERATE, answers_for, existing_agent
from edge.repos.fleet.leases import end as end_lease
from edge.repos.fleet.once import create_once
from edge.repos.limits import MAX_MESSAGE_BYTES, bounded_text, invalid, page_size
from storage import credentials, leases, runs
from storage.leases import Lease
from storage.runs import Run

_USUAL_SILENCE_MS, _LEAST_SILENCE_MS = 900 * SECOND, 30 * SECOND


@operation("Agent.StartRun")
async def start(ctx: RepoContext, request: pb.StartRunRequest) -> pb.Run:
    if not (name := request.agent.removeprefix(AGENT)):
        raise invalid("agent: required.")
    if ctx.bound_run:
        raise Refusal(Code.forbidden, "A credential that is bound to a run cannot start one.")
    _require_own_or_operator(ctx, name)
    if request.take_over:
        ctx.require(OPERATE)

    def add(edit: Edit) -> pb.Run:
        existing_agent(edit.db, edit.repo.id, name)
        if task_id := request.task_id:
            tasks.take(edit, task_id, AGENT + name, request.take_over)
        run = Run(edit.repo.id, new_id("run_"), name, task_id, "running", edit.now, edit.now)
        runs.add(edit.db, run)
        edit.audit("run.start", run.run_id, agent=name, task_id=task_id)
        return _message(run)

    return await create_once(ctx, request, pb.Run, add)


@operation("Agent.ListRuns")
async def list_runs(ctx: RepoContext, request: pb.ListRunsRequest) -> pb.ListRunsResponse:
    filters = request.agent.removeprefix(AGENT), request.active_only, page_size(request.limit)
    found = await ctx.read(lambda db: runs.newest(db, ctx.repo.id, *filters))
    return pb.ListRunsResponse(runs=map(_message, found))


@operation("Agent.Heartbeat")
async def heartbeat(ctx: RepoContext, request: pb.RunRequest) -> pb.HeartbeatResponse:
    def record(edit: Edit) -> int:
        run = _running(ctx, edit, request.run_id)
        runs.update(edit.db, run._replace(last_heartbeat_ms=edit.now))
        return edit.now

    return pb.HeartbeatResponse(server_time_ms=await ctx.write(record))


@operation("Agent.Complete")
async def complete(ctx: RepoContext, request: pb.CompleteRunRequest) -> pb.Run:
    if request.status not in ("completed", "failed"):
        raise invalid("status: expected completed or failed.")
    summary = bounded_text(request.summary, "summary", MAX_MESSAGE_BYTES)

    def record(edit: Edit) -> pb.Run:
        run = _running(ctx, edit, request.run_id)._replace(status=request.status, summary=summary)
        gives_back = request.give_back_task and bool(run.task_id)
        reopened = gives_back and tasks.give_back(edit, run.task_id)
        ending = {"status": run.status, "task_id": run.task_id, "task_reopened": reopened}
        edit.audit("run.finish", run.run_id, agent=run.agent, **ending)
        return _end(ctx, edit, [run], "run_ended").runs[0]

    return await ctx.write(record)


@operation("Agent.ReapRuns")
async def reap_runs(ctx: RepoContext, request: pb.ReapRunsRequest) -> pb.ReapRunsResponse:
    usual_ms = ctx.repos.settings.stale_run_seconds * SECOND or _USUAL_SILENCE_MS
    if (silence_ms := request.stale_after_ms or usual_ms) < _LEAST_SILENCE_MS:
        raise invalid(f"stale_after_ms: at least {_LEAST_SILENCE_MS}.")
    if ctx.bound_run:
        raise Refusal(Code.forbidden, "A credential that is bound to a run cannot end others.")

    def record(edit: Edit) -> pb.ReapRunsResponse:
        silent = runs.silent_since(edit.db, edit.now - silence_ms)
        silent = [run for run in silent if run.repo_id == edit.repo.id]
        if request.dry_run:
            return pb.ReapRunsResponse(
                runs=map(_message, silent),
                released_leases=[lease.id for lease in _leases_of(edit, silent)],
                revoked_credentials=len(_credentials_of(edit, silent)),
                dry_run=True,
            )
        for run in silent:
            reopened = bool(run.task_id) and tasks.give_back(edit, run.task_id)
            last = {"last_heartbeat_ms": run.last_heartbeat_ms, "task_reopened": reopened}
            edit.audit("run.abandon", run.run_id, agent=run.agent, task_id=run.task_id, **last)
        summary = f"No heartbeat for {silence_ms // SECOND} seconds."
        abandoned = [run._replace(status="abandoned", summary=summary) for run in silent]
        return _end(ctx, edit, abandoned, "run_abandoned")

    return await ctx.write(record)


def _end(ctx: RepoContext, edit: Edit, ending: list[Run], reason: str) -> pb.ReapRunsResponse:
    ending = [run._replace(finished_at_ms=edit.now) for run in ending]
    for run in ending:
        runs.update(edit.db, run)
    held = _leases_of(edit, ending)
    for lease in held:
        end_lease(edit, lease, reason)
    if count := credentials.revoke(edit.db, _credentials_of(edit, ending), edit.now):
        run_ids = [run.run_id for run in ending]
        ctx.act_in(edit).record("credential.revoke", runs=run_ids, count=count)
    return pb.ReapRunsResponse(
        runs=map(_message, ending),
        released_leases=[lease.id for lease in held],
        revoked_credentials=count,
    )


def _leases_of(edit: Edit, holders: list[Run]) -> list[Lease]:
    return [one for run in holders for one in leases.held_by(edit.db, _identity(run), edit.now)]


def _credentials_of(edit: Edit, holders: list[Run]) -> list[str]:
    return [found for run in holders for found in credentials.bound_to(edit.db, run.run_id)]


def _running(ctx: RepoContext, edit: Edit, run_id: str) -> Run:
    run = runs.by_id(edit.db, run_id)
    if not run or run.repo_id != edit.repo.id:
        raise Refusal(Code.not_found, "There is no such run.", run=run_id[:255])
    ctx.require_own_run(_identity(run), "state")
    _require_own_or_operator(ctx, run.agent)
    if run.status != "running":
        ending = {"status": run.status, "ended_at_ms": run.finished_at_ms}
        raise Refusal(Code.not_found, how_it_ended(run), retry_after=None, run=run_id, **ending)
    return run


def _require_own_or_operator(ctx: RepoContext, agent: str) -> None:
    if not answers_for(ctx, AGENT + agent):
        ctx.require(OPERATE)


def _identity(run: Run) -> str:
    return f"{AGENT}{run.agent}#{run.run_id}"


def _message(run: Run) -> pb.Run:
    fields = run._asdict()
    del fields["repo_id"]
    return pb.Run(**fields, identity=_identity(run))
