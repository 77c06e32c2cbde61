"""Where a proposal stands: its reviews, its checks, and what holds it back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import owner_of, principal_of
from edge.repos.fleet.agents import OPERATE
from edge.repos.policy.identities import ANY_PERSON, is_among
from edge.repos.queue_landing import tokens_of
from edge.web.hosted.job_results import Report, report_of
from edge.web.hosted.obstacles import NOT_THE_VIEWER, Obstacle, Rules, obstacles_of, tokens_wanted
from edge.web.hosted.visit import Visit
from storage import queue, repos

_PAST_EVERY_EVENT = 2**63 - 1
_OUTPUT_SHOWN = 8000  # characters; the job's own page has more


class Check(NamedTuple):
    name: str
    status: str
    job: pb.Job | None
    report: Report | None
    verdict: pb.Attestation | None = None
    voided: Sequence[pb.Attestation] = ()
    has_command: bool = True


@dataclass
class Standing:
    seq: int  # of the repository's last event before any of this was read
    proposal: pb.Proposal
    reviews: Sequence[pb.Review]
    provenance: Sequence[pb.ProvenanceEntry]
    checks: list[Check] = field(default_factory=list)
    # The rest is for an open proposal.
    preview: pb.Preparation | None = None
    obstacles: list[Obstacle] = field(default_factory=list)
    queue_entry: pb.QueueEntry | None = None
    place_in_queue: int = 0
    may_land: bool = False
    may_close: bool = False
    why_not_counted: str = ""  # the viewer's own verdict
    tokens: Sequence[int] = ()  # the fencing tokens that the viewer's forms send
    queue_has_tokens: bool = False

    @property
    def verdicts(self) -> dict[str, pb.Review]:
        return verdicts_on(self.proposal, self.reviews)


def verdicts_on(proposal: pb.Proposal, reviews: Sequence[pb.Review]) -> dict[str, pb.Review]:
    """Each reviewer's last, on the present head."""
    given = (one for one in reviews if one.head == proposal.head and one.decision != "comment")
    return {principal_of(review.reviewer): review for review in given}


async def latest_seq(visit: Visit) -> int:
    seq: int = (await visit("Event.Replay", after_seq=_PAST_EVERY_EVENT)).latest_seq
    return seq


async def standing_of(visit: Visit, proposal_id: str) -> Standing:
    seq = await latest_seq(visit)
    found = await visit("Proposal.Get", id=proposal_id)
    proposal = found.proposal
    signed = await visit.find("Agent.ListProvenance", changeset=proposal.head)
    standing = Standing(seq, proposal, found.reviews, signed.entries if signed else [])
    if proposal.state != "open":
        standing.checks = await _past_checks(visit, proposal.id)
    elif await visit.find("Stream.ReadHead", stream=proposal.stream):
        await _add_prospects(visit, standing)
    else:
        remedy = "Push that branch again, or close this and propose it for another."
        standing.obstacles = [Obstacle(f"{proposal.stream} has been deleted", remedy, True)]
        standing.may_close = visit.can("proposal.close")
    return standing


async def _add_prospects(visit: Visit, standing: Standing) -> None:
    proposal, viewer = standing.proposal, visit.call.principal.identity
    preview = standing.preview = await visit("Integration.Prepare", proposal=proposal.id)
    rules = orjson.loads((await visit("Admin.GetPolicy", stream=proposal.stream)).document)
    standing.obstacles = obstacles_of(preview, rules, proposal.stream)
    standing.checks = await _checks(visit, preview, rules)

    entries = (await visit("Integration.ListQueue", stream=proposal.stream)).entries
    waiting = [entry.proposal for entry in entries if entry.state == "queued"]
    own = [entry for entry in entries if entry.proposal == proposal.id]
    standing.queue_entry = own[-1] if own else None
    standing.place_in_queue = waiting.index(proposal.id) + 1 if proposal.id in waiting else 0

    if any(obstacle.is_own_lease for obstacle in standing.obstacles):
        await _add_tokens(visit, standing, preview)

    is_author = viewer == principal_of(proposal.author)
    is_barred = any(blocker.code == NOT_THE_VIEWER for blocker in preview.blockers)
    standing.may_land = visit.can("integrate.run") and not is_barred
    is_admin = is_among(viewer, rules["admins"] or ANY_PERSON)
    standing.may_close = visit.can("proposal.close") and (is_author or is_admin)
    approvers = [*(rules["approvals"]["approvers"] or ANY_PERSON)]
    approvers += (name for rule in rules["protected_paths"] for name in rule["approvers"])
    if is_author and rules["approvals"]["forbid_self_approval"]:
        standing.why_not_counted = "you are its author"
    elif not is_among(viewer, approvers):
        standing.why_not_counted = "you are not one of the policy's approvers"


async def _add_tokens(visit: Visit, standing: Standing, preview: pb.Preparation) -> None:
    proposal, db = standing.proposal, visit.call.services.database.inline
    wanted = tokens_wanted(preview, (await visit("Agent.ListLeases", active_only=True)).leases)
    authors = (principal_of(proposal.author), owner_of(proposal.author))
    if visit.call.principal.identity in authors or any(map(visit.can, (OPERATE, "integrate.run"))):
        standing.tokens = sorted(wanted)
    # The API does not say which tokens an entry has.
    repo = repos.by_name(db, visit.name.lower())
    entry = repo and queue.queued(db, repo.id, proposal.stream, proposal.id)
    standing.queue_has_tokens = bool(entry and wanted <= tokens_of(entry))


async def _checks(visit: Visit, preview: pb.Preparation, rules: Rules) -> list[Check]:
    if not preview.validations:
        return []
    listed = await visit("Integration.ListAttestations", tree_id=preview.candidate_tree)
    runnable = {one["check"] for one in rules["required_validations"] if one["run"]}
    checks = []
    for state in preview.validations:
        job = await visit("Execution.GetJob", job_id=state.job_id) if state.job_id else None
        report = report_of(job, _OUTPUT_SHOWN) if job else None
        has_command = state.check in runnable
        if state.state in ("passed", "failed"):
            status = state.state
        elif job and report:
            status = "does not count" if job.state == "succeeded" else report.status
        else:
            status = "not started" if has_command else "not reported"
        said = [one for one in listed.attestations if one.check == state.check]
        named = (one for one in reversed(said) if one.id == state.attestation_id)
        voided = [one for one in said if one.voided_by]
        verdict = next((one for one in named if not one.voided_by), None)
        checks.append(Check(state.check, status, job, report, verdict, voided, has_command))
    return checks


async def _past_checks(visit: Visit, proposal_id: str) -> list[Check]:
    jobs = (await visit("Execution.ListJobs", proposal=proposal_id)).jobs
    checks = []
    for name, job_id in {job.validation.check: job.id for job in reversed(jobs)}.items():
        job = await visit("Execution.GetJob", job_id=job_id)
        report = report_of(job, _OUTPUT_SHOWN)
        checks.append(Check(name, report.status, job, report))
    return checks
