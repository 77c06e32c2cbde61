"""Integration.Prepare: what a landing would do, with nothing moved."""

from edge.common.agwp import agwp_pb2 as pb
from edge.repos import merging
from edge.repos.candidates import judged, preview
from edge.repos.context import RepoContext, operation
from edge.repos.fleet.checks import request_checks


@operation("Integration.Prepare")
async def prepare(ctx: RepoContext, request: pb.PrepareRequest) -> pb.Preparation:
    if request.enqueue_validations:
        ctx.require("integrate.validate")
    candidate = await preview(ctx, request.proposal)
    combined = candidate.combined
    asks = request.enqueue_validations and combined.tree
    jobs, now = await request_checks(ctx, candidate) if asks else [], ctx.repos.clock()
    judgement, version = await ctx.read(
        lambda db: judged(db, ctx.repo.id, candidate, ctx.actor, now)
    )
    paths = candidate.changed_paths or [conflict.path for conflict in combined.conflicts]
    return pb.Preparation(
        proposal=candidate.proposal.id,
        strategy=combined.strategy,
        candidate_tree=combined.tree,
        conflicts=combined.conflicts,
        base=combined.base,
        changed_files=candidate.changed_paths,
        problem=combined.problem,
        algorithm=merging.ALGORITHM,
        policy_version=version,
        blockers=judgement.blockers,
        validations=judgement.validations,
        jobs=jobs,
        advice=await ctx.repos.room_side.advice(ctx, candidate.proposal, paths),
    )
