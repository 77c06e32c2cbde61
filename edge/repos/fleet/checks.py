"""A candidate's checks: asking for them, handing its tree to a runner, and asking again."""

from collections.abc import Collection

from edge.common.agwp import agwp_pb2 as pb
from edge.common.quoting import NAME, word, words
from edge.core.errors import Code, Refusal
from edge.repos.candidates import Candidate, judged, preview
from edge.repos.context import RepoContext, operation
from edge.repos.edit import Edit
from edge.repos.fleet import jobs as lifecycle
from edge.repos.limits import Listing, bounded_text, invalid, page_size
from edge.repos.policy import store as policies
from edge.repos.proposals import existing_proposal, proposal_to_change, require_head, require_open
from edge.repos.reading import read
from edge.repos.trees import tree_page
from storage import attestations, jobs
from storage.database import Db
from storage.jobs import Job

_LONGEST_REASON = 1000


def ask_for_checks(edit: Edit, candidate: Candidate, names: Collection[str] = ()) -> list[Job]:
    """The jobs of the checks that have `run` and no verdict. No names means all."""
    proposal, tree = candidate.proposal, candidate.combined.tree
    policy, version = policies.current(edit.db, edit.repo.id, proposal.stream)
    judgement, _ = judged(edit.db, edit.repo.id, candidate, edit.actor, edit.now)
    undecided = {one.check for one in judgement.validations if one.state in ("missing", "pending")}
    known, asked = jobs.of_candidate(edit.db, edit.repo.id, proposal.id, tree, version), []
    for check in policy.required_validations:
        if check.run and check.check in undecided and (not names or check.check in names):
            if not (job := known.get(check.check)):
                job = lifecycle.add(edit, proposal, tree, version, check)
            elif lifecycle.is_due_again(job, check, edit.now):
                job = lifecycle.run_again(edit, job)
            asked.append(job)
    return asked


async def request_checks(
    ctx: RepoContext, candidate: Candidate, names: Collection[str] = ()
) -> list[pb.Job]:
    ctx.require_own_run(candidate.proposal.author, "proposal")

    def record(edit: Edit) -> list[Job]:
        require_open(existing_proposal(edit.db, edit.repo.id, candidate.proposal.id))
        return ask_for_checks(edit, candidate, names)

    return [lifecycle.job_message(ctx.repo.name, job) for job in await ctx.write(record)]


@operation("Integration.RequestValidation")
async def validate(ctx: RepoContext, request: pb.ValidationRequest) -> pb.ValidationResponse:
    candidate = await preview(ctx, request.proposal)
    _require_checkable(ctx.db, ctx.repo.id, candidate, request.checks, "checks")
    return pb.ValidationResponse(jobs=await request_checks(ctx, candidate, request.checks))


@operation("Integration.Recheck")
async def recheck(ctx: RepoContext, request: pb.RecheckRequest) -> pb.RecheckResponse:
    name = bounded_text(request.check, "check", _LONGEST_REASON, required=True)
    reason = bounded_text(request.reason, "reason", _LONGEST_REASON)
    candidate = await preview(ctx, request.proposal)
    tree = candidate.combined.tree

    def record(edit: Edit) -> pb.RecheckResponse:
        proposal = proposal_to_change(ctx, edit.db, candidate.proposal.id)
        require_head(candidate.proposal, request.expected_head)
        _require_checkable(edit.db, edit.repo.id, candidate, [name], "check")
        policy, version = policies.current(edit.db, edit.repo.id, proposal.stream)
        voided = attestations.void_failures(edit.db, edit.repo.id, tree, name, edit.actor)
        if voided:
            about = {"proposal": proposal.id, "check": name, "reason": reason}
            edit.audit("attestation.void", tree, ids=voided, **about)
        job = jobs.of_candidate(edit.db, edit.repo.id, proposal.id, tree, version).get(name)
        check = next(one for one in policy.required_validations if one.check == name)
        if not (voided or job):
            message = f"The check {word(name, NAME)} has neither failed nor run on this candidate."
            raise Refusal(Code.failed_precondition, message)
        if job and job.state not in lifecycle.UNFINISHED:
            job = lifecycle.run_again(edit, job)
        elif not job and check.run:
            job = lifecycle.add(edit, proposal, tree, version, check)
        shown = lifecycle.job_message(edit.repo.name, job) if job else None
        return pb.RecheckResponse(voided=voided, job=shown)

    return await ctx.write(record)


@operation("Execution.GetCandidate")
async def get_candidate(ctx: RepoContext, request: pb.GetCandidateRequest) -> pb.TreePage:
    proposal = existing_proposal(ctx.db, ctx.repo.id, request.proposal)
    pages = Listing("candidate", ctx.repo.id, proposal.id, request.expected_tree_id)
    first = request.expected_tree_id.lower(), ""
    expected, place = pages.position(request.page_token, str, str) or first
    if proposal.state != "open":
        raise Refusal(Code.stale_candidate, f"{proposal.id} is {proposal.state}.")
    candidate = await preview(ctx, proposal.id)
    if not (tree := candidate.combined.tree):
        raise Refusal(Code.stale_candidate, _why_none(candidate))
    if expected not in ("", tree):
        raise Refusal(Code.stale_candidate, f"The candidate is now {tree}.", tree_id=tree)
    page, after = await read(
        ctx, lambda git: tree_page(git, tree, place, page_size(request.page_size))
    )
    page.next_page_token = after and pages.token(tree, after)
    return page


def _require_checkable(
    db: Db, repo_id: int, candidate: Candidate, names: Collection[str], field: str
) -> None:
    policy, _ = policies.current(db, repo_id, candidate.proposal.stream)
    required = [entry.check for entry in policy.required_validations]
    if unknown := sorted(set(names) - set(required)):
        known = words(required, NAME) or "none"
        raise invalid(f"{field}: the policy does not have {words(unknown, NAME)}. It has {known}.")
    if not candidate.combined.tree:
        raise Refusal(Code.failed_precondition, _why_none(candidate))


def _why_none(candidate: Candidate) -> str:
    cause = candidate.combined.problem or "The proposal conflicts with the stream."
    return f"There is no candidate to check. {cause}"
