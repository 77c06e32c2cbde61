"""Integration.Integrate. A landing is prepared in Git, then decided and made in one transaction.

Nothing is recorded before that transaction, so a crash leaves no landing half done.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.common.cleaning import scrub_line
from edge.common.identities import USER, owner_of
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos.candidates import Candidate, candidate_for, judged
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.footprints import Arrival, arrival
from edge.repos.keyed import Keyed
from edge.repos.limits import MAX_TITLE_BYTES
from edge.repos.proposals import existing_proposal, mark_integrated, require_head, require_open
from edge.repos.room_side import Landed
from storage import operations, repos
from storage.database import Db
from storage.git.repository import Git
from storage.operations import Operation
from storage.proposals import Proposal
from storage.streams import Stream

_PATHS_AUDITED = 100


@dataclass(slots=True)
class Landing:
    """A request to land a proposal, at the head that it had when the request came."""

    ctx: RepoContext
    proposal: Proposal
    key: str = ""
    fencing_tokens: Collection[int] = ()
    # Runs in the landing's transaction.
    also: Callable[[Edit, pb.IntegrationResult], None] | None = None

    @property
    def keyed(self) -> Keyed:
        content = self.proposal.id, self.proposal.head
        return Keyed.of(self.ctx.repo.id, self.ctx.actor, self.key, "integrate", *content)

    def earlier(self, db: Db) -> Operation | None:
        """The operation that this request repeats: finished, or blocked and so resumed."""
        keyed = self.keyed
        if keyed.key:
            return keyed.earlier(db)
        return operations.blocked(
            db, keyed.repo_id, self.proposal.id, keyed.actor, keyed.fingerprint
        )


class Prepared(NamedTuple):
    candidate: Candidate
    arrival: Arrival
    changeset: str = ""  # the stream's head if it lands
    added_bytes: int = 0


@operation("Integration.Integrate")
async def integrate(ctx: RepoContext, request: pb.IntegrateRequest) -> pb.IntegrationResult:
    proposal = existing_proposal(ctx.db, ctx.repo.id, request.proposal)
    require_head(proposal, request.expected_head)
    ctx.require_stream(proposal.stream)
    ctx.require_own_run(proposal.author, "proposal")
    tokens = set(request.fencing_tokens)
    return await land(Landing(ctx, proposal, request.idempotency_key, tokens))


async def land(landing: Landing) -> pb.IntegrationResult:
    ctx, proposal = landing.ctx, landing.proposal
    if replayed := _finished(landing.earlier(ctx.db)):
        return replayed
    require_open(proposal)
    async with ctx.keeping_objects(), ctx.turn(proposal.stream):
        onto = ctx.stream(proposal.stream).head
        shown, now = _candidate_shown(ctx, landing.earlier(ctx.db)), ctx.repos.clock()
        prepared = await ctx.git(lambda git: _prepare(git, landing, onto, shown, now))
        return await ctx.write(lambda edit: _settle(edit, landing, prepared))


def _finished(earlier: Operation | None) -> pb.IntegrationResult | None:
    if earlier and earlier.state != "blocked":
        return pb.IntegrationResult.FromString(earlier.answer)
    return None


def _candidate_shown(ctx: RepoContext, earlier: Operation | None) -> str:
    """The changeset that a blocked operation named, unless GC has taken it."""
    if not earlier:
        return ""
    changeset = pb.IntegrationResult.FromString(earlier.answer).outcome.candidate_changeset
    return changeset if repos.generation(ctx.db, ctx.repo.id, changeset) else ""


def _prepare(git: Git, landing: Landing, onto: str, shown: str, now: int) -> Prepared:
    proposal = landing.proposal
    candidate = candidate_for(git, proposal, onto)
    combined, parents = candidate.combined, [onto, proposal.head]
    if not combined.tree:
        return Prepared(candidate, Arrival([], {}))
    # Only a person's commits may have been made on a branch that the room knows.
    is_personal = (owner_of(proposal.author) or proposal.author).startswith(USER)
    brings = arrival(git, combined.base, proposal.head, dated=is_personal)
    if combined.strategy != "merge":
        is_forward = combined.strategy == "fast_forward"
        return Prepared(candidate, brings, proposal.head if is_forward else onto)
    # Asking again and again must not fill the repository with merges that differ only in time.
    if shown and git.links(shown) == (combined.tree, parents):
        return Prepared(candidate, brings, shown)
    lines = [
        f"Merge {proposal.id}: {scrub_line(proposal.title, MAX_TITLE_BYTES)}",
        "",
        f"Proposal: {proposal.id}",
        f"Proposed-By: {proposal.author}",
        *combined.notes,
    ]
    before = git.added_bytes
    merge = git.write_commit(combined.tree, parents, landing.ctx.actor, now, "\n".join(lines))
    return Prepared(candidate, brings, merge, combined.added_bytes + git.added_bytes - before)


def _settle(edit: Edit, landing: Landing, prepared: Prepared) -> pb.IntegrationResult:
    earlier = landing.earlier(edit.db)
    if replayed := _finished(earlier):
        return replayed
    operation_id = earlier.id if earlier else new_id("op_")
    state, outcome = _decide(edit, landing, prepared, operation_id)
    result = pb.IntegrationResult(operation_id=operation_id, state=state, outcome=outcome)
    answer, proposal, keyed = result.SerializeToString(), landing.proposal, landing.keyed
    if state != "integrated" and not (earlier and earlier.answer == answer):
        _audit_refusal(edit, proposal, result)
    keyed.record(edit, operation_id, state, answer, stream=proposal.stream, proposal=proposal.id)
    if landing.also:
        landing.also(edit, result)
    return result


def _decide(
    edit: Edit, landing: Landing, prepared: Prepared, operation_id: str
) -> tuple[str, pb.Outcome]:
    """The operation's state, and its outcome."""
    candidate, combined = prepared.candidate, prepared.candidate.combined
    proposal = existing_proposal(edit.db, edit.repo.id, landing.proposal.id)
    if proposal.state == "closed" or proposal.head != landing.proposal.head:
        change = "closed" if proposal.state == "closed" else "updated"
        reason = f"The proposal was {change} while its landing was under way."
        return "aborted", pb.Outcome(status="invalid", reason=reason)
    stream = edit.stream(require_open(proposal).stream)
    if stream.head != candidate.onto:
        raise Refusal(Code.stream_moved, "The stream has moved. Retry.", stream=stream.name)
    if combined.problem:
        return "rejected", pb.Outcome(status="invalid", reason=combined.problem)
    if combined.conflicts:
        outcome = pb.Outcome(status="conflict", conflicts=combined.conflicts, base=combined.base)
        return "rejected", outcome

    judgement, policy_version = judged(
        edit.db, edit.repo.id, candidate, edit.actor, edit.now, landing.fencing_tokens
    )
    if judgement.status == "denied":
        return "rejected", pb.Outcome(status="denied", blockers=judgement.blockers)
    merge = prepared.changeset, [stream.head, proposal.head]
    if combined.strategy == "merge" and repos.add_changesets(edit.db, edit.repo.id, [merge]):
        edit.charge(prepared.added_bytes)
    if judgement.status == "blocked":
        return "blocked", pb.Outcome(
            status="blocked",
            candidate_changeset=prepared.changeset,
            candidate_tree=combined.tree,
            policy_version=policy_version,
            blockers=judgement.blockers,
        )
    return "integrated", _integrate(edit, stream, prepared, operation_id)


def _integrate(edit: Edit, stream: Stream, prepared: Prepared, operation_id: str) -> pb.Outcome:
    candidate, head, version = prepared.candidate, prepared.changeset, stream.version
    proposal, combined = candidate.proposal, candidate.combined
    details = {
        "proposal": proposal.id,
        "operation_id": operation_id,
        "policy_version": stream.policy_version,
        "tree": combined.tree,
        "strategy": combined.strategy,
    }
    sent = stream.name, proposal.author, proposal.head, proposal.updated_ts
    brought = head, candidate.changed_paths, prepared.arrival
    edit.ledger.landed(Landed(*sent, *brought, proposal.id, proposal.title))
    if head == stream.head:
        unmoved = {"old_head": head, "new_head": head, "version": version}
        edit.audit("stream.integrate", stream.name, **unmoved, **details)
    else:
        reason = f"integrate {proposal.id}"
        version = edit.move_stream(stream, head, "stream.integrate", reason, **details).version
    mark_integrated(edit, proposal, head)
    return pb.Outcome(
        status="integrated",
        new_head=head,
        previous_head=stream.head,
        version=version,
        strategy=combined.strategy,
        tree_id=combined.tree,
        changed_files=len(candidate.changed_paths),
    )


def _audit_refusal(edit: Edit, proposal: Proposal, result: pb.IntegrationResult) -> None:
    outcome = result.outcome
    causes = {
        "blockers": [blocker.code for blocker in outcome.blockers],
        "paths": [conflict.path for conflict in outcome.conflicts[:_PATHS_AUDITED]],
        "reason": outcome.reason,
    }
    edit.audit(
        "integrate.abort" if result.state == "aborted" else f"integrate.{outcome.status}",
        proposal.id,
        operation_id=result.operation_id,
        stream=proposal.stream,
        head=proposal.head,
        **{name: cause for name, cause in causes.items() if cause},
    )
