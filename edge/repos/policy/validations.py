"""Which required checks have passed or failed on a candidate tree."""

from edge.common import signing
from edge.common.agwp import agwp_pb2 as pb
from edge.common.quoting import NAME, SUMMARY, quoted, word
from edge.common.times import MINUTE, SECOND, iso
from edge.repos.policy.document import Policy, RequiredValidation
from edge.repos.policy.facts import Facts, blocker
from edge.repos.policy.identities import is_among
from storage.attestations import Attestation

_CLOCK_SKEW = 5 * MINUTE


def judge_check(
    policy: Policy, required: RequiredValidation, facts: Facts
) -> tuple[pb.ValidationState, pb.Blocker | None]:
    state, objection = _verdict(policy, required, facts)
    if job := facts.jobs.get(required.check):
        state.job_id = job.id
        if state.state == "missing" and job.state in ("queued", "claimed"):
            state.state = "pending"
    return state, objection


def _verdict(
    policy: Policy, required: RequiredValidation, facts: Facts
) -> tuple[pb.ValidationState, pb.Blocker | None]:
    check, name = required.check, word(required.check, NAME)
    reports = [
        (report, _why_untrusted(policy, report, facts))
        for report in reversed(facts.attestations)
        if report.check == check and report.tree_id == facts.candidate_tree and not report.voided_by
    ]
    for report, doubt in reports:
        if report.result == "fail" and not doubt:
            message = f"The check {name} failed on this tree, says {word(report.issuer, NAME)}."
            return (
                pb.ValidationState(check=check, state="failed", attestation_id=report.id),
                blocker("failed_validation", message, check=check, attestation=report.id),
            )
    passes = [
        (report, doubt or _why_unfit(required, report, facts.now))
        for report, doubt in reports
        if report.result == "pass"
    ]
    for report, doubt in passes:
        if not doubt:
            return pb.ValidationState(check=check, state="passed", attestation_id=report.id), None
    job = facts.jobs.get(check)
    began = job.created_at_ms if job else facts.waiting_since
    since = f" since {iso(began)}" if began else ""
    message = f"Waiting{since} for the check {name} to pass on tree {facts.candidate_tree}."
    if job and job.state == "queued":
        message += " No runner has its job."
        message += f" The last try ended with: {quoted(job.error, SUMMARY)}." if job.error else ""
    elif job and job.state == "failed":
        message += f" Its job gave up: {quoted(job.error, SUMMARY)}."
    if passes:
        message += f" The latest pass does not count: {passes[0][1]}."
    return (
        pb.ValidationState(check=check, state="missing"),
        blocker("missing_validation", message, check=check),
    )


def _why_untrusted(policy: Policy, report: Attestation, facts: Facts) -> str:
    holders = (
        one.identity for one in policy.trusted_issuers if one.public_key == report.public_key
    )
    if not is_among(report.issuer, holders):
        return "its issuer and key are not an entry of trusted_issuers"
    if report.policy_version != facts.policy_version:
        return f"it names policy version {report.policy_version}, not {facts.policy_version}"
    if not signing.is_signed(pb.Attestation(**report._asdict())):
        return "its signature does not verify"
    return ""


def _why_unfit(required: RequiredValidation, report: Attestation, now: int) -> str:
    if required.issuers and not is_among(report.issuer, required.issuers):
        return "its issuer is not one of this check's issuers"
    if required.environment_digest not in ("", report.environment_digest):
        return "it ran in another environment than environment_digest names"
    if report.issued_at_ms > now + _CLOCK_SKEW:
        return "it is dated over 5 minutes ahead of the server's clock"
    if required.max_age_secs and now - report.issued_at_ms > required.max_age_secs * SECOND:
        return f"it is over {required.max_age_secs} seconds old"
    return ""
