"""Reviews. Each counts only for the head that the proposal had when it was given."""

from edge.common.agwp import agwp_pb2 as pb
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.limits import MAX_MESSAGE_BYTES, bounded_text, invalid
from edge.repos.proposals import (
    existing_proposal,
    proposal_message,
    proposal_to_review,
    require_head,
)
from storage import reviews
from storage.database import Db
from storage.reviews import Review


@operation("Proposal.Get")
async def get(ctx: RepoContext, request: pb.ProposalRequest) -> pb.GetProposalResponse:
    def read(db: Db) -> pb.GetProposalResponse:
        proposal = existing_proposal(db, ctx.repo.id, request.id)
        given = reviews.of_proposal(db, ctx.repo.id, proposal.id)
        return pb.GetProposalResponse(
            proposal=proposal_message(proposal), reviews=map(_message, given)
        )

    return await ctx.read(read)


@operation("Proposal.Review")
async def review(ctx: RepoContext, request: pb.ReviewProposalRequest) -> pb.Review:
    decision, body = request.decision, bounded_text(request.body, "body", MAX_MESSAGE_BYTES)
    if decision not in ("approve", "request_changes", "comment"):
        raise invalid("decision: expected approve, request_changes or comment.")

    def record(edit: Edit) -> Review:
        proposal = proposal_to_review(ctx, edit.db, request.id)
        head = require_head(proposal, request.expected_head).head
        seq = edit.audit("proposal.review", proposal.id, decision=decision, head=head)
        given = Review(seq, proposal.id, edit.actor, decision, body, head, edit.now)
        reviews.add(edit.db, edit.repo.id, given)
        return given

    return _message(await ctx.write(record))


def _message(review: Review) -> pb.Review:
    return pb.Review(**review._asdict())
