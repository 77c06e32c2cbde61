"""Lands one entry of the queue, and records how that went. A bad entry stops no other."""

import logging

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.common.quoting import PATH, words
from edge.core.errors import Refusal
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.fleet import jobs
from edge.repos.landing import Landing, land
from edge.repos.proposals import existing_proposal
from edge.repos.queue_entries import mark
from storage import queue
from storage.queue import Entry
from storage.writer import StorageUnavailable

log = logging.getLogger("signalbox.repos")


async def process(ctx: RepoContext, entry: Entry, if_blocked: str = "blocked") -> Entry:
    def mark_result(edit: Edit, result: pb.IntegrationResult) -> None:
        nonlocal entry
        state = {"integrated": "done", "blocked": if_blocked}.get(result.state, "rejected")
        # A new head is no reason to lose one's place in a queue that waits.
        if result.state != "aborted" or if_blocked != "queued":
            entry = mark(edit, entry, state, in_words(result.outcome))
        else:
            entry = queue.by_id(edit.db, edit.repo.id, entry.stream, entry.id)
        if result.outcome.status == "conflict":
            jobs.cancel(edit, entry.proposal, "The proposal conflicts with its stream.")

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
    return await ctx.write(lambda edit: mark(edit, entry, "failed", f"failed: {cause}"))


def tokens_of(entry: Entry) -> set[int]:
    return set(orjson.loads(entry.fencing_tokens))


def in_words(outcome: pb.Outcome) -> str:
    if outcome.status == "integrated":
        return f"integrated as {outcome.new_head}"
    if outcome.status == "conflict":
        return f"conflict: {words([conflict.path for conflict in outcome.conflicts], PATH)}"
    causes = " ".join(f"{blocker.message} ({blocker.code})" for blocker in outcome.blockers)
    return f"{outcome.status}: {causes or outcome.reason}"
