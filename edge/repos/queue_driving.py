"""A run of the queue in which what is blocked keeps its place, and has its checks asked for."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.repos.candidates import Candidate, judged, preview
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.fleet import jobs as lifecycle
from edge.repos.fleet.checks import ask_for_checks
from edge.repos.policy.judge import Judgement
from edge.repos.queue_landing import in_words, mark, process, tokens_of
from storage.queue import Entry

# Each landing outdates every other candidate. Checking only so many at once keeps the jobs that
# a long queue makes in proportion to its length.
MOST_CHECKED_AT_ONCE = 32


class _Blocked(NamedTuple):
    entry: Entry
    candidate: Candidate
    judgement: Judgement

    @property
    def needs_more_than_checks(self) -> bool:
        return any(blocker.code != "missing_validation" for blocker in self.judgement.blockers)


async def drive(ctx: RepoContext, entries: list[Entry]) -> list[Entry]:
    """Gives each entry as it then stands, oldest first."""
    settled: list[Entry] = []
    blocked: list[_Blocked] = []
    while entries:
        entry, *entries = entries
        if found := await _if_blocked(ctx, entry):
            blocked.append(found)
            continue
        settled.append(await process(ctx, entry, if_blocked="queued"))
        if settled[-1].state == "done":  # those before it have new candidates
            entries, blocked = [*entries, *(one.entry for one in blocked)], []
    if blocked:
        settled += await ctx.write(partial(_wait, blocked=sorted(blocked, key=_claim_to_runners)))
    return sorted(settled)


async def _if_blocked(ctx: RepoContext, entry: Entry) -> _Blocked | None:
    """Unlike a blocked landing, this writes no commit and no operation."""
    with suppress(Exception):  # the landing meets the same trouble, and records it
        candidate, now = await preview(ctx, entry.proposal), ctx.repos.clock()
        judgement, _ = await ctx.read(
            lambda db: judged(db, ctx.repo.id, candidate, ctx.actor, now, tokens_of(entry))
        )
        if judgement.status == "blocked":
            return _Blocked(entry, candidate, judgement)
    return None


def _claim_to_runners(one: _Blocked) -> tuple[bool, int]:
    return one.needs_more_than_checks, one.entry.id


def _wait(edit: Edit, blocked: list[_Blocked]) -> list[Entry]:
    marked, being_checked = [], 0
    for entry, candidate, judgement in blocked:
        asked = ask_for_checks(edit, candidate) if being_checked < MOST_CHECKED_AT_ONCE else []
        being_checked += any(job.state in lifecycle.UNFINISHED for job in asked)
        if asked:
            facts = candidate, edit.actor, edit.now, tokens_of(entry)
            judgement, _ = judged(edit.db, edit.repo.id, *facts)
        current = candidate.combined.tree, edit.stream(entry.stream).policy_version
        why = "The proposal has a new candidate, or the policy changed."
        lifecycle.cancel(edit, entry.proposal, why, but_for=current)
        outcome = pb.Outcome(status="blocked", blockers=judgement.blockers)
        marked.append(mark(edit, entry, "queued", in_words(outcome)))
    return marked
