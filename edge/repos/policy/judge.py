"""Whether a change may land: a pure function of a policy and the facts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import is_agent, owner_of, principal_of
from edge.common.quoting import PATH, word
from edge.common.times import iso
from edge.repos.policy.document import Autonomy, Policy, ProtectedPath
from edge.repos.policy.facts import Facts, Review, blocker
from edge.repos.policy.globs import Paths
from edge.repos.policy.identities import ANY_PERSON, is_among
from edge.repos.policy.scopes import Covered
from edge.repos.policy.validations import judge_check

__all__ = ["DENIALS", "Facts", "Judgement", "Review", "is_admin", "judge"]

# Nothing that can be supplied lifts these.
DENIALS = {
    "actor_not_allowed",
    "author_not_allowed",
    "too_many_changed_files",
    "failed_validation",
}
_APPROVERS_NAMED = 5


class Judgement(NamedTuple):
    status: str  # allowed, blocked or denied
    blockers: list[pb.Blocker]
    validations: list[pb.ValidationState]


class _Touched(NamedTuple):
    rule: ProtectedPath
    path: str


def is_admin(policy: Policy, identity: str) -> bool:
    return is_among(identity, policy.admins or ANY_PERSON)


def judge(policy: Policy, facts: Facts) -> Judgement:
    """Lists every rule that is not met."""
    paths = Paths(facts.changed_paths)
    touched = [
        _Touched(rule, path)
        for rule in policy.protected_paths
        if (path := paths.first_matching(rule.glob))
    ]
    supervised = _why_not_autonomous(policy.agent_autonomy, facts, paths, touched)
    checks = [judge_check(policy, required, facts) for required in policy.required_validations]
    blockers = [
        *_actor(policy, facts.actor, supervised),
        *_author_and_size(policy, facts),
        *(objection for _, objection in checks if objection is not None),
        *_reviews(policy, facts, touched, needs_people=is_agent(facts.author) and bool(supervised)),
        *_provenance(policy, facts),
        *_leases(facts),
    ]
    denied = any(found.code in DENIALS for found in blockers)
    status = "denied" if denied else "blocked" if blockers else "allowed"
    return Judgement(status, blockers, [state for state, _ in checks])


def _why_not_autonomous(
    autonomy: Autonomy, facts: Facts, paths: Paths, touched: list[_Touched]
) -> str:
    if not autonomy.max_files:
        return "agent_autonomy.max_files is 0"
    if (changed := len(facts.changed_paths)) > autonomy.max_files:
        return f"it changes {changed} files, and agent_autonomy.max_files is {autonomy.max_files}"
    if touched:
        return f"{_shown(touched[0].path)} is protected"
    if outside := paths.first_outside(autonomy.allowed_paths):
        return f"{_shown(outside)} is outside agent_autonomy.allowed_paths"
    return ""


def _actor(policy: Policy, actor: str, supervised: str) -> Iterator[pb.Blocker]:
    if is_among(actor, policy.integrators) if policy.integrators else not is_agent(actor):
        return
    reason = f"{actor} is not one of this stream's integrators"
    if is_agent(actor):
        if not policy.agent_autonomy.auto_integrate:
            reason += ", and agent_autonomy.auto_integrate is off"
        elif supervised:
            reason += f", and the change is not autonomous: {supervised}"
        else:
            return
    yield blocker("actor_not_allowed", f"{reason}.", reason=reason)


def _author_and_size(policy: Policy, facts: Facts) -> Iterator[pb.Blocker]:
    if policy.allowed_authors and not is_among(facts.author, policy.allowed_authors):
        message = f"{facts.author} is not one of this stream's allowed_authors."
        yield blocker("author_not_allowed", message, author=facts.author)
    changed, most = len(facts.changed_paths), policy.max_changed_files
    if 0 < most < changed:
        message = f"The change touches {changed} files, and at most {most} may land at once."
        yield blocker("too_many_changed_files", message, changed=changed, max=most)


def _reviews(
    policy: Policy, facts: Facts, touched: list[_Touched], *, needs_people: bool
) -> Iterator[pb.Blocker]:
    rules = policy.approvals
    last = {
        principal_of(review.reviewer): review
        for review in facts.reviews
        if review.head == facts.head and review.decision != "comment"
    }
    if rules.forbid_self_approval:
        last.pop(principal_of(facts.author), None)
    approved = [review.reviewer for review in last.values() if review.decision == "approve"]
    general, unmet = rules.approvers or ANY_PERSON, None

    if needs_people:
        people = [reviewer for reviewer in approved if is_among(reviewer, ANY_PERSON)]
        required = max(rules.min, rules.min_for_agents)
        subject = "An agent's change needs people's approval"
        unmet = next(_approvals("default", subject, required, general, people), None)
    # A person may vouch for their own agent, but is no second pair of eyes on its work.
    owner = owner_of(facts.author) if rules.forbid_self_approval else ""
    others = [reviewer for reviewer in approved if reviewer != owner]
    needs = f"needs approval by someone other than {owner}" if owner else "needs approval"
    if unmet is not None:
        yield unmet
    else:
        yield from _approvals("default", f"The change {needs}", rules.min, general, others)
    for rule, path in touched:
        subject = f"{_shown(path)} is protected by {_shown(rule.glob)}, and {needs}"
        approvers = rule.approvers or general
        yield from _approvals(rule.glob, subject, rule.min_approvals, approvers, others)

    eligible = {*general, *(name for rule, _ in touched for name in rule.approvers)}
    for reviewer, review in last.items():
        if review.decision == "request_changes" and is_among(review.reviewer, eligible):
            message = f"{reviewer} has asked for changes to this head."
            yield blocker("changes_requested", message, reviewer=reviewer)


def _approvals(
    scope: str, subject: str, required: int, approvers: Sequence[str], approved: list[str]
) -> Iterator[pb.Blocker]:
    have = sum(is_among(reviewer, approvers) for reviewer in approved)
    if have < required:
        who = ", ".join(approvers[:_APPROVERS_NAMED])
        who += " and others" if len(approvers) > _APPROVERS_NAMED else ""
        message = f"{subject}: this head has {have} of {required}, from {who}."
        yield blocker("insufficient_approvals", message, scope=scope, required=required, have=have)


def _provenance(policy: Policy, facts: Facts) -> Iterator[pb.Blocker]:
    if policy.require_provenance_for_agents and is_agent(facts.author) and not facts.has_provenance:
        message = f"The head needs a provenance record signed by {principal_of(facts.author)}."
        yield blocker("missing_provenance", message)


def _leases(facts: Facts) -> Iterator[pb.Blocker]:
    changed = Covered(facts.changed_paths)
    for lease in facts.leases:
        is_active = not lease.as_of(facts.now).end_reason
        is_own = principal_of(lease.holder) == principal_of(facts.author)
        is_shown = is_own and lease.fencing_token in facts.fencing_tokens
        if not (is_active and lease.exclusive) or is_shown:
            continue
        if path := changed.first_under(lease.scope):
            message = (
                f"{_shown(path)} is under {lease.holder}'s exclusive lease on "
                f"{_shown(lease.scope)} until {iso(lease.expires_at_ms)}."
            )
            message += " Send its fencing token to land." if is_own else ""
            reason = "stale_or_missing_token" if is_own else "held_by_other"
            yield blocker("lease", message, scope=lease.scope, holder=lease.holder, reason=reason)


def _shown(path: str) -> str:
    """A path is its author's text, and an agent will read the message."""
    return word(path, PATH)
