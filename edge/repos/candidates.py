"""What a proposal would make of its stream, and what the policy says to that."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from edge.common.identities import AGENT, principal_of
from edge.repos import merging
from edge.repos.context import RepoContext
from edge.repos.edit import existing_stream
from edge.repos.merging import Combined
from edge.repos.policy import store as policies
from edge.repos.policy.judge import Facts, Judgement, Review, judge
from edge.repos.proposals import existing_proposal, require_open
from storage import attestations, jobs, leases, provenance, reviews
from storage.database import Db
from storage.git.changes import TooManyChanges, changed_paths
from storage.git.repository import Git
from storage.proposals import Proposal


class Candidate(NamedTuple):
    proposal: Proposal
    onto: str  # the stream's head
    combined: Combined
    changed_paths: Sequence[str]


def candidate_for(git: Git, proposal: Proposal, onto: str) -> Candidate:
    try:
        combined = merging.combine(git, onto, proposal.head)
        changed = changed_paths(git, git.tree_of(onto), combined.tree) if combined.tree else []
    except TooManyChanges as excess:
        problem = f"{excess} Land the change in parts, each made on the stream's head."
        return Candidate(proposal, onto, Combined("", problem=problem), [])
    return Candidate(proposal, onto, combined, changed)


def judged(
    db: Db, repo_id: int, candidate: Candidate, actor: str, now: int, tokens: Collection[int] = ()
) -> tuple[Judgement, int]:
    """Gathers the facts, for a preview and a landing alike. Also gives the policy's version."""
    proposal, tree = candidate.proposal, candidate.combined.tree
    policy, version = policies.current(db, repo_id, proposal.stream)
    if not tree or candidate.combined.strategy == "already_integrated":
        return Judgement("allowed", [], []), version  # no change to judge
    agent = principal_of(proposal.author).removeprefix(AGENT)
    facts = Facts(
        actor=actor,
        author=proposal.author,
        head=proposal.head,
        candidate_tree=tree,
        changed_paths=candidate.changed_paths,
        policy_version=version,
        reviews=list(map(Review._make, reviews.decisions(db, repo_id, proposal.id))),
        attestations=attestations.for_tree(db, repo_id, tree),
        leases=leases.near(db, repo_id, candidate.changed_paths, now),
        fencing_tokens=tokens,
        jobs=jobs.of_candidate(db, repo_id, proposal.id, tree, version),
        has_provenance=provenance.is_vouched_for(db, repo_id, proposal.head, agent),
        waiting_since=proposal.updated_ts,
        now=now,
    )
    return judge(policy, facts), version


async def preview(ctx: RepoContext, name: str) -> Candidate:
    """Takes no turn, so it neither waits for landings nor holds them up."""
    async with ctx.keeping_objects():
        proposal = require_open(existing_proposal(ctx.db, ctx.repo.id, name))
        onto = existing_stream(ctx.db, ctx.repo, proposal.stream).head
        return await ctx.git(lambda git: candidate_for(git, proposal, onto))
