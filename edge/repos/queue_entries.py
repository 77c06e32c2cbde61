"""Records what has become of the queue's entries, and settles the tasks that wait on them."""

from edge.repos.edit import Edit
from edge.repos.fleet import jobs, tasks
from storage import queue
from storage.proposals import Proposal
from storage.queue import Entry

_LONGEST_OUTCOME = 2000


def mark(edit: Edit, entry: Entry, state: str, outcome: str) -> Entry:
    """An entry that has left the queue since the caller read it stays as it is."""
    entry = queue.by_id(edit.db, edit.repo.id, entry.stream, entry.id)
    return _mark(edit, entry, state, outcome) if entry.state == "queued" else entry


def proposal_ended(edit: Edit, proposal: Proposal) -> None:
    """It leaves the queue at once, since no run may ever come."""
    if not (entry := queue.queued(edit.db, edit.repo.id, proposal.stream, proposal.id)):
        return
    if proposal.integrated_as:
        _mark(edit, entry, "done", f"integrated as {proposal.integrated_as}")
    else:
        _mark(edit, entry, "failed", "failed: The proposal was closed.")


def stream_deleted(edit: Edit, stream: str) -> None:
    for entry in queue.waiting(edit.db, edit.repo.id, stream):
        jobs.cancel(edit, entry.proposal, "The stream was deleted.")
        _mark(edit, entry, "failed", "failed: The stream was deleted.")


def _mark(edit: Edit, entry: Entry, state: str, outcome: str) -> Entry:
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
