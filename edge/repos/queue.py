"""The merge queue's operations."""

from edge.common.agwp import agwp_pb2 as pb
from edge.core.errors import Code, Refusal
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet import tasks
from edge.repos.fleet.agents import answers_for
from edge.repos.limits import MAX_PAGE
from edge.repos.proposals import existing_proposal, proposal_to_change, require_head
from edge.repos.queue_driving import drive
from edge.repos.queue_landing import process
from storage import queue
from storage.database import Db
from storage.proposals import Proposal
from storage.queue import Entry
from storage.sql import json_list


@operation("Integration.Enqueue")
async def enqueue(ctx: RepoContext, request: pb.EnqueueRequest) -> pb.QueueEntry:
    def record(edit: Edit) -> Entry:
        proposal = proposal_to_change(ctx, edit.db, request.proposal)
        require_head(proposal, request.expected_head)
        stream = edit.stream(proposal.stream).name
        known = queue.queued(edit.db, edit.repo.id, stream, proposal.id)
        # An entry takes new terms, such as the token of a new lease, without losing its place.
        entry = known or _new_entry(edit, proposal)
        if request.fencing_tokens:
            if not (answers_for(ctx, proposal.author) or ctx.can("integrate.run")):
                message = f"fencing_tokens: only {proposal.author} or an integrator sends them."
                raise Refusal(Code.forbidden, message)
            entry = entry._replace(fencing_tokens=json_list(sorted(set(request.fencing_tokens))))
        if request.finishes_task:
            task_id = tasks.left_to_the_queue(ctx, edit, proposal.task_id, proposal.author)
            entry = entry._replace(task_id=task_id)
        if entry == known:
            message = f"{proposal.id} is already in the queue."
            raise Refusal(Code.already_exists, message, proposal=proposal.id)
        seq = edit.audit("queue.enqueue", proposal.id, stream=stream, head=proposal.head)
        if known:
            queue.set_terms(edit.db, edit.repo.id, entry)
        else:
            queue.add(edit.db, edit.repo.id, entry := entry._replace(id=seq))
        return entry

    return _message(await ctx.write(record))


@operation("Integration.ListQueue")
async def list_queue(ctx: RepoContext, request: pb.StreamRequest) -> pb.ListQueueResponse:
    stream = ctx.stream(request.stream).name
    entries = await ctx.read(lambda db: queue.with_recent(db, ctx.repo.id, stream, MAX_PAGE))
    return pb.ListQueueResponse(entries=map(_message, entries))


@operation("Integration.RunQueue")
async def run_queue(ctx: RepoContext, request: pb.RunQueueRequest) -> pb.RunQueueResponse:
    stream = ctx.stream(request.stream).name
    if request.keep_waiting:
        ctx.require("integrate.validate")
    async with ctx.repos.turn("queue", ctx.repo.id, stream):
        entries = await ctx.read(lambda db: _callers_to_run(ctx, db, stream))
        if request.keep_waiting:
            entries = await drive(ctx, stream, entries)
        else:
            entries = [await process(ctx, entry) for entry in entries]
    stops = (
        entry.proposal
        for state in ("blocked", "rejected", "failed")
        for entry in entries
        if entry.state == state
    )
    return pb.RunQueueResponse(
        processed=(_message(entry) for entry in entries if entry.state != "queued"),
        stopped_at=next(stops, ""),
        waiting=(_message(entry) for entry in entries if entry.state == "queued"),
    )


def _new_entry(edit: Edit, proposal: Proposal) -> Entry:
    """What comes back unchanged, as after a voided verdict, has the terms that it left with."""
    entry = Entry(0, proposal.stream, proposal.id, "queued", edit.actor, edit.now)
    last = queue.latest(edit.db, edit.repo.id, proposal.stream, proposal.id, proposal.created_ts)
    if not last or last.processed_at_ms < proposal.updated_ts:
        return entry
    if last.task_id and tasks.keep_for(edit, last.task_id, proposal.author):
        entry = entry._replace(task_id=last.task_id)
    return entry._replace(fencing_tokens=last.fencing_tokens)


def _callers_to_run(ctx: RepoContext, db: Db, stream: str) -> list[Entry]:
    """A credential that is bound to a run passes over other runs' proposals."""
    return [
        entry
        for entry in queue.waiting(db, ctx.repo.id, stream)
        if not ctx.bound_run
        or ctx.reaches_run(existing_proposal(db, ctx.repo.id, entry.proposal).author)
    ]


def _message(entry: Entry) -> pb.QueueEntry:
    fields = entry._asdict()
    del fields["fencing_tokens"], fields["task_id"]
    return pb.QueueEntry(**fields)
