"""Lands one entry of the queue, and records how that went. A bad entry stops no other."""

import logging

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.common.quoting import PATH, words
from edge.core.errors import Refusal
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.fleet import jobs, tasks
from edge.repos.landing import Landing, land
from edge.repos.proposals import existing_proposal
from storage import queue
from storage.queue import Entry
from storage.writer import StorageUnavailable

log = logging.getLogger("signalbox.repos")

_LONGEST_OUTCOME = 2000


async def process(ctx: RepoContext, entry: Entry, if_blocked: str = "blocked") -> Entry:
    def mark_result(edit: Edit, result: pb.IntegrationResult) -> None:
        nonlocal entry
        state = {"integrated": "done", "blocked": if_blocked}.get(result.state, "rejected")
        # A new head is no reason to lose one's place in a queue that waits.
        if result.state != "aborted" or if_blocked != "queued":
            entry = mark(edit, entry, state, in_words(result.outcome))
        if result.outcome.status == "conflict":
            jobs.cancel(edit, entry.proposal, "The proposal conflicts with its stream.")

    def mark_error(edit: Edit) -> Entry:
        if landed_as := existing_proposal(edit.db, edit.repo.id, entry.proposal).integrated_as:
            return mark(edit, entry, "done", f"already integrated as {landed_as}")
        return mark(edit, entry, "failed", f"failed: {cause}")

    try:
        proposal = existing_proposal(ctx.db, ctx.repo.id, entry.proposal)
        await land(Landing(ctx, proposal, fencing_tokens=tokens_of(entry), also=mark_result))
        return entry
    except StorageUnavailable:
        raise  # no fault of this entry's, so it keeps its place
    except Refusal as refusal:
        cause = refusal.message
    except Exception:
        log.exception("landing %s from the queue failed", entry.proposal)
        cause = "A fault in the server. Its log has the proposal's id."
    return await ctx.write(mark_error)


def fail_all(edit: Edit, stream: str) -> None:
    """For a stream that is being deleted, whose queue can never be run again."""
    for entry in queue.waiting(edit.db, edit.repo.id, stream):
        jobs.cancel(edit, entry.proposal, "The stream was deleted.")
        mark(edit, entry, "failed", "failed: The stream was deleted.")


def tokens_of(entry: Entry) -> set[int]:
    return set(orjson.loads(entry.fencing_tokens))


def mark(edit: Edit, entry: Entry, state: str, outcome: str) -> Entry:
    # Its terms may have changed since the run read it.
    entry = queue.queued(edit.db, edit.repo.id, entry.stream, entry.proposal) or entry
    marked = entry._replace(state=state, outcome=outcome[:_LONGEST_OUTCOME])
    if state == "queued":
        marked = marked._replace(waiting_since_ms=entry.waiting_since_ms or edit.now)
    else:
        marked = marked._replace(processed_at_ms=edit.now, waiting_since_ms=0)
    if marked != entry:
        queue.mark(edit.db, edit.repo.id, marked)
    if entry.task_id and state != "queued":
        tasks.settle_from_queue(edit, entry.task_id, has_landed=state == "done")
    return marked


def in_words(outcome: pb.Outcome) -> str:
    if outcome.status == "integrated":
        return f"integrated as {outcome.new_head}"
    if outcome.status == "conflict":
        return f"conflict: {words([conflict.path for conflict in outcome.conflicts], PATH)}"
    causes = " ".join(f"{blocker.message} ({blocker.code})" for blocker in outcome.blockers)
    return f"{outcome.status}: {causes or outcome.reason}"
