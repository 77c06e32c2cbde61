"""ProposalService, but for reviews: a proposal is opened, moved, and closed or integrated."""

import re

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.common.tokens import new_id
from edge.core.errors import Code, Refusal
from edge.repos import publication, queue_entries
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit, over_quota
from edge.repos.fleet import jobs
from edge.repos.footprints import Footprint, footprint
from edge.repos.keyed import Keyed
from edge.repos.limits import (
    MAX_MESSAGE_BYTES,
    MAX_TITLE_BYTES,
    Listing,
    bounded_text,
    invalid,
    page_size,
)
from edge.repos.policy import store as policies
from edge.repos.policy.judge import is_admin
from storage import names, proposals, streams
from storage.database import Db
from storage.proposals import Filters, Proposal

_LONGEST_TASK_ID = 128
_ID_OR_PREFIX = re.compile(r"prop_[0-9a-f]{1,16}")


def proposal_message(proposal: Proposal) -> pb.Proposal:
    fields = proposal._asdict()
    fields["created_at_ms"] = fields.pop("created_ts")
    fields["updated_at_ms"] = fields.pop("updated_ts")
    return pb.Proposal(**fields)


def existing_proposal(db: Db, repo_id: int, name: str) -> Proposal:
    """`name` is an id, or the start of only one."""
    if not name:
        raise invalid("proposal: required.")
    found = proposals.starting(db, repo_id, name) if _ID_OR_PREFIX.fullmatch(name) else []
    if not found:
        raise Refusal(Code.not_found, "There is no such proposal.", proposal=name[:255])
    if len(found) > 1:
        raise invalid("More than one proposal's id starts with that.")
    return found[0]


def require_open(proposal: Proposal) -> Proposal:
    if proposal.state != "open":
        message = f"{proposal.id} is already {proposal.state}."
        raise Refusal(Code.failed_precondition, message, proposal=proposal.id, state=proposal.state)
    return proposal


def require_head(proposal: Proposal, expected: str) -> Proposal:
    """For a caller who acts on what they have read. '' expects nothing."""
    if expected not in ("", proposal.head):
        message = f"The proposal's head is now {proposal.head}. Read that first."
        raise Refusal(Code.failed_precondition, message, proposal=proposal.id, head=proposal.head)
    return proposal


def proposal_to_change(ctx: RepoContext, db: Db, name: str) -> Proposal:
    """An open proposal that the credential's scope reaches, by its stream and by its run."""
    proposal = proposal_to_review(ctx, db, name)
    ctx.require_own_run(proposal.author, "proposal")
    return proposal


def proposal_to_review(ctx: RepoContext, db: Db, name: str) -> Proposal:
    proposal = existing_proposal(db, ctx.repo.id, name)
    ctx.require_stream(proposal.stream)
    return require_open(proposal)


def open_proposal(
    edit: Edit,
    stream: str,
    head: str,
    changes: Footprint,
    title: str,
    description: str,
    task_id: str = "",
) -> Proposal:
    """`stream` is a name, and `head` is published."""
    _check_texts(title, description, task_id)
    edit.stream(stream)
    most = edit.repo.max_open_proposals
    if most and proposals.count_open(edit.db, edit.repo.id) >= most:
        raise over_quota(f"{most} open proposals")
    proposal = Proposal(
        id=new_id("prop_"),
        stream=stream,
        head=head,
        title=title,
        description=description,
        author=edit.actor,
        state="open",
        task_id=task_id,
        integrated_as="",
        created_ts=edit.now,
        updated_ts=edit.now,
    )
    proposals.add(edit.db, edit.repo.id, proposal)
    edit.set_ref(names.PROPOSALS + proposal.id, head)
    edit.audit("proposal.create", proposal.id, stream=stream, head=head, title=title)
    edit.ledger.proposal_moved(proposal, changes)
    return proposal


def move_proposal(edit: Edit, proposal: Proposal, head: str, changes: Footprint) -> Proposal:
    """`proposal` was read in this transaction, and `head` is published."""
    _require_author(require_open(proposal), edit.actor)
    if head == proposal.head:
        return proposal
    heads = {"old_head": proposal.head, "new_head": head}
    edit.audit("proposal.update", proposal.id, stream=proposal.stream, **heads)
    moved = _save(edit, proposal._replace(head=head))
    edit.ledger.proposal_moved(moved, changes)
    return moved


def mark_integrated(edit: Edit, proposal: Proposal, changeset: str) -> None:
    _save(edit, proposal._replace(state="integrated", integrated_as=changeset))


@operation("Proposal.Create")
async def create(ctx: RepoContext, request: pb.CreateProposalRequest) -> pb.Proposal:
    texts = request.title, request.description, request.task_id
    _check_texts(*texts)
    content = request.stream, request.head, *texts
    keyed = Keyed.of(ctx.repo.id, ctx.actor, request.idempotency_key, "propose", *content)
    if earlier := keyed.earlier(ctx.db):
        return pb.Proposal.FromString(earlier.answer)
    stream = ctx.stream(request.stream).name

    def record(edit: Edit) -> pb.Proposal:
        if earlier := keyed.earlier(edit.db):
            return pb.Proposal.FromString(earlier.answer)
        answer = proposal_message(open_proposal(edit, stream, head, changes, *texts))
        if keyed.key:
            said = answer.SerializeToString()
            keyed.record(edit, new_id("op_"), "published", said, stream=stream, proposal=answer.id)
        return answer

    async with ctx.keeping_objects():
        head = await publication.published_head(ctx, request.head, "head")
        changes = await _footprint(ctx, stream, head)
        return await ctx.write(record)


@operation("Proposal.List")
async def list_proposals(
    ctx: RepoContext, request: pb.ListProposalsRequest
) -> pb.ListProposalsResponse:
    if request.state not in ("", "open", "integrated", "closed"):
        raise invalid("state: expected open, integrated or closed.")
    filters = Filters(request.state, request.stream, request.author)
    listing, size = Listing("proposals", ctx.repo.id, *filters), page_size(request.page_size)
    (after,) = listing.position(request.page_token, str) or [""]
    found = await ctx.read(lambda db: proposals.page(db, ctx.repo.id, filters, after, size + 1))
    return pb.ListProposalsResponse(
        proposals=map(proposal_message, found[:size]),
        next_page_token=listing.token(found[size - 1].id) if found[size:] else "",
    )


@operation("Proposal.Update")
async def update(ctx: RepoContext, request: pb.UpdateProposalRequest) -> pb.Proposal:
    # Asked first too, so that a refused call publishes nothing.
    proposal = proposal_to_change(ctx, ctx.db, request.id)
    _require_author(proposal, ctx.actor)

    def record(edit: Edit) -> Proposal:
        return move_proposal(edit, proposal_to_change(ctx, edit.db, request.id), head, changes)

    async with ctx.keeping_objects():
        head = await publication.published_head(ctx, request.new_head, "new_head")
        changes = await _footprint(ctx, proposal.stream, head)
        return proposal_message(await ctx.write(record))


@operation("Proposal.Close")
async def close(ctx: RepoContext, request: pb.ProposalRequest) -> pb.Proposal:
    def record(edit: Edit) -> Proposal:
        proposal = proposal_to_change(ctx, edit.db, request.id)
        policy, _ = policies.current(edit.db, edit.repo.id, proposal.stream)
        if not (is_author(proposal, edit.actor) or is_admin(policy, edit.actor)):
            message = f"Only {proposal.author} or an admin of the stream's policy may close this."
            raise Refusal(Code.failed_precondition, message, proposal=proposal.id)
        edit.audit("proposal.close", proposal.id, stream=proposal.stream, head=proposal.head)
        edit.ledger.proposal_closed(proposal)
        return _save(edit, proposal._replace(state="closed"))

    return proposal_message(await ctx.write(record))


async def _footprint(ctx: RepoContext, stream: str, head: str) -> Footprint:
    onto = streams.by_name(ctx.db, ctx.repo.id, stream)  # it may have been deleted
    return await ctx.git(lambda git: footprint(git, onto.head if onto else head, head))


def _check_texts(title: str, description: str, task_id: str) -> None:
    bounded_text(title, "title", MAX_TITLE_BYTES, required=True)
    bounded_text(description, "description", MAX_MESSAGE_BYTES)
    bounded_text(task_id, "task_id", _LONGEST_TASK_ID)


def is_author(proposal: Proposal, identity: str) -> bool:
    return principal_of(identity) == principal_of(proposal.author)


def _require_author(proposal: Proposal, identity: str) -> None:
    if not is_author(proposal, identity):
        message = f"Only its author, {proposal.author}, may update {proposal.id}."
        raise Refusal(Code.failed_precondition, message, proposal=proposal.id)


def _save(edit: Edit, proposal: Proposal) -> Proposal:
    proposal = proposal._replace(updated_ts=edit.now)
    proposals.update(edit.db, edit.repo.id, proposal)
    if proposal.state != "open":
        jobs.cancel(edit, proposal.id, f"The proposal was {proposal.state}.")
        queue_entries.proposal_ended(edit, proposal)
    edit.set_ref(names.PROPOSALS + proposal.id, proposal.head if proposal.state == "open" else "")
    return proposal
