"""A run of the queue in which what is blocked keeps its place, and has its checks asked for."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.repos.candidates import Candidate, judged, preview
from edge.repos.context import RepoContext
from edge.repos.edit import Edit, existing_stream
from edge.repos.fleet import jobs as lifecycle
from edge.repos.fleet.checks import ask_for_checks
from edge.repos.policy import store as policies
from edge.repos.policy.judge import DENIALS, Judgement
from edge.repos.proposals import existing_proposal
from edge.repos.queue_entries import mark
from edge.repos.queue_landing import in_words, process, tokens_of
from storage import jobs
from storage.database import Db
from storage.queue import Entry

# Each landing outdates every other candidate. Checking and merging only so many at once keeps the
# jobs and trees that a long queue makes in proportion to its length.
MOST_CHECKED_AT_ONCE = 32
MOST_MERGED_AGAIN = 64
# That the driver may not land a proposal is no fault of the proposal's.
_REJECTING = DENIALS - {"actor_not_allowed"}


class _Blocked(NamedTuple):
    entry: Entry
    candidate: Candidate
    judgement: Judgement
    to_run: list[pb.ValidationState]  # the missing checks that a job may yet supply

    @property
    def needs_more_than_jobs(self) -> bool:
        return len(self.judgement.blockers) > len(self.to_run)

    @property
    def awaits_only_outside_verdicts(self) -> bool:
        """They may come for its newest candidate, which the queue has not asked about."""
        codes = {blocker.code for blocker in self.judgement.blockers}
        return codes == {"missing_validation"} and not self.to_run

    @property
    def checks_to_ask_for(self) -> list[str]:
        """A pass that has aged is renewed only once that would land the proposal."""
        return [
            check.check
            for check in self.to_run
            if check.state == "pending" or not (check.job_id and self.needs_more_than_jobs)
        ]


async def drive(ctx: RepoContext, stream: str, entries: list[Entry]) -> list[Entry]:
    """Gives each entry as it then stands, oldest first."""
    known = ctx.repos.candidates.pop((ctx.repo.id, stream), {})
    settled: list[Entry] = []
    blocked: list[_Blocked] = []
    while entries:
        unchanged = await ctx.read(partial(_still_blocked, ctx, stream, entries, known))
        blocked, has_landed = [], False
        for entry in entries:
            if found := unchanged.get(entry.id) or await _merged_and_blocked(ctx, entry):
                blocked.append(found)
            else:
                settled.append(await process(ctx, entry, if_blocked="queued"))
                has_landed |= settled[-1].state == "done"
        known = {one.entry.id: one.candidate for one in blocked}
        entries = [one.entry for one in blocked] if has_landed else []
    if blocked:
        ctx.repos.candidates[ctx.repo.id, stream] = known
        settled += await ctx.write(partial(_wait, blocked=sorted(blocked, key=_runner_priority)))
    return sorted(settled)


def _still_blocked(
    ctx: RepoContext, stream: str, entries: list[Entry], known: dict[int, Candidate], db: Db
) -> dict[int, _Blocked]:
    """The entries that need no new merge yet, each judged on the candidate that it last had."""
    head, found = existing_stream(db, ctx.repo, stream).head, {}
    for entry in entries:
        last = known.get(entry.id)
        is_usable = last and last.proposal == existing_proposal(db, ctx.repo.id, entry.proposal)
        if last and is_usable and (one := _if_blocked(ctx, entry, last, db)):
            found[entry.id] = one
    outdated = (one for one in found.values() if one.candidate.onto != head)
    for rank, one in enumerate(sorted(outdated, key=_runner_priority)):
        if rank < MOST_MERGED_AGAIN or one.awaits_only_outside_verdicts:
            del found[one.entry.id]
    return found


async def _merged_and_blocked(ctx: RepoContext, entry: Entry) -> _Blocked | None:
    """Unlike a blocked landing, this writes no commit and no operation."""
    with suppress(Exception):  # the landing meets the same trouble, and records it
        return await ctx.read(partial(_if_blocked, ctx, entry, await preview(ctx, entry.proposal)))
    return None


def _if_blocked(ctx: RepoContext, entry: Entry, candidate: Candidate, db: Db) -> _Blocked | None:
    repo_id, now = ctx.repo.id, ctx.repos.clock()
    judgement, version = judged(db, repo_id, candidate, ctx.actor, now, tokens_of(entry))
    if not judgement.blockers or any(one.code in _REJECTING for one in judgement.blockers):
        return None
    policy, _ = policies.current(db, repo_id, entry.stream)
    asked = jobs.of_candidate(db, repo_id, entry.proposal, candidate.combined.tree, version)
    runnable = {check.check for check in policy.required_validations if check.run}
    runnable -= {name for name, job in asked.items() if job.state == "failed"}
    to_run = [one for one in judgement.validations if one.check in runnable]
    return _Blocked(entry, candidate, judgement, [one for one in to_run if one.state != "passed"])


def _runner_priority(one: _Blocked) -> tuple[bool, int]:
    return one.needs_more_than_jobs, one.entry.id


def _wait(edit: Edit, blocked: list[_Blocked]) -> list[Entry]:
    stream = edit.stream(blocked[0].entry.stream)
    marked, being_checked, are_runners_busy = [], 0, False
    for one in blocked:
        entry, candidate, judgement, _ = one
        proposal = existing_proposal(edit.db, edit.repo.id, entry.proposal)
        if (candidate.onto, candidate.proposal) == (stream.head, proposal):
            # Jobs are taken in order, so work that cannot land yet must not build up a backlog.
            must_yield = are_runners_busy and one.needs_more_than_jobs
            has_room = being_checked < MOST_CHECKED_AT_ONCE and not must_yield
            if has_room and (names := one.checks_to_ask_for):
                states = {job.state for job in ask_for_checks(edit, candidate, names)}
                being_checked += not states.isdisjoint(lifecycle.UNFINISHED)
                are_runners_busy |= "queued" in states
                facts = candidate, edit.actor, edit.now, tokens_of(entry)
                judgement, _ = judged(edit.db, edit.repo.id, *facts)
            why = "The proposal has a new candidate, or the policy changed."
            current = candidate.combined.tree, stream.policy_version
            lifecycle.cancel(edit, entry.proposal, why, but_for=current)
        outcome = pb.Outcome(status="blocked", blockers=judgement.blockers)
        marked.append(mark(edit, entry, "queued", in_words(outcome)))
    return marked
