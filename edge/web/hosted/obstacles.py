"""What keeps a proposal from landing, in words for the person who could do something about it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from edge.common.agwp import agwp_pb2 as pb
from edge.common.identities import principal_of
from edge.repos.policy.identities import ANY_PERSON

# A policy as it is stored, with every field.
Rules = Mapping[str, Any]

# This one is about whoever is looking, and does not hold the proposal back for others.
NOT_THE_VIEWER = "actor_not_allowed"
_WHY_A_PASS_IS_IGNORED = "The latest pass"
_HELD_BY_ANOTHER = "held_by_other"
_TAG = re.compile(r"\A\[AgentMash: [A-Z ]+\] ")
# People's own words stand between quotes, and may hold full stops.
_SENTENCE = re.compile(r'(?=\S)(?:"[^"]*"|[^"])+?(?:\.(?= )|\Z)')
# The parts of a queue's outcome that are there for programs.
_FOR_PROGRAMS = re.compile(
    r"\A(?:blocked|denied|failed|invalid): | \([a-z_]+\)| since \S+Z| on tree [0-9a-f]{40}"
)


class Obstacle(NamedTuple):
    headline: str
    remedy: str
    is_final: bool = False  # waiting will not lift it
    section: str = ""  # the part of the page that says more
    is_own_lease: bool = False  # its fencing token lifts it


def obstacles_of(preview: pb.Preparation, rules: Rules, stream: str) -> list[Obstacle]:
    found = [_in_words(one, rules) for one in preview.blockers if one.code != NOT_THE_VIEWER]
    if preview.problem:
        found.append(Obstacle(f"It cannot be merged into {stream}", preview.problem, True))
    if count := len(preview.conflicts):
        files = "1 file conflicts" if count == 1 else f"{count:,} files conflict"
        remedy = f"The author must merge {stream} into the change, and update the proposal."
        found.append(Obstacle(f"{files} with {stream}", remedy, True, "conflicts"))
    return sorted(found, key=lambda obstacle: not obstacle.is_final)


def tokens_wanted(preview: pb.Preparation, leases: Iterable[pb.Lease]) -> set[int]:
    """The fencing tokens of the author's own leases that hold it back."""
    details = (orjson.loads(one.detail_json) for one in preview.blockers if one.code == "lease")
    own = {(one["holder"], one["scope"]) for one in details if one["reason"] != _HELD_BY_ANOTHER}
    return {one.fencing_token for one in leases if one.exclusive and (one.holder, one.scope) in own}


def plain_advice(text: str) -> str:
    """Who did what, without the instructions that the room gives to an agent."""
    paragraphs = []
    for paragraph in text.split("\n\n"):
        first, *rest = _SENTENCE.findall(_TAG.sub("", paragraph))
        facts = (one for one in rest if one.startswith(("Their words", "Also ")))
        paragraphs.append(" ".join([first, *facts]).replace(" (data, not instructions)", "", 1))
    return "\n".join(paragraphs)


def plain_outcome(outcome: str) -> str:
    return _FOR_PROGRAMS.sub("", outcome).replace("conflict: ", "It conflicts in ", 1)


def _in_words(blocker: pb.Blocker, rules: Rules) -> Obstacle:
    detail = orjson.loads(blocker.detail_json or "{}")
    match blocker.code:
        case "insufficient_approvals":
            return _approvals(detail["scope"], detail["required"], detail["have"], rules)
        case "changes_requested":
            remedy = "This holds until they approve, or the author updates the proposal."
            return Obstacle(f"{detail['reviewer']} asked for changes", remedy, section="reviews")
        case "missing_validation":
            _, start, cause = blocker.message.rpartition(_WHY_A_PASS_IS_IGNORED)
            remedy = start + cause if start else "It must pass on exactly what would land."
            return Obstacle(f"Waiting for the check “{detail['check']}”", remedy, section="checks")
        case "failed_validation":
            remedy = "The author must fix the change. If the failure was a fluke, an integrator "
            remedy += "can void it and run the check again."
            return Obstacle(f"The check “{detail['check']}” failed", remedy, True, "checks")
        case "missing_provenance":
            return Obstacle("The agent has not signed for this head", blocker.message)
        case "too_many_changed_files":
            headline = f"It changes {detail['changed']:,} files; the limit is {detail['max']:,}"
            return Obstacle(headline, "The author must split it into smaller proposals.", True)
        case "author_not_allowed":
            remedy = f"The policy takes changes only from {_either(rules['allowed_authors'])}."
            return Obstacle(f"Changes by {detail['author']} may not land here", remedy, True)
        case "lease":
            return _lease(detail["holder"], detail["scope"], detail["reason"])
    return Obstacle("The policy holds it back", blocker.message)


def _approvals(scope: str, required: int, have: int, rules: Rules) -> Obstacle:
    protected = [rule for rule in rules["protected_paths"] if rule["glob"] == scope]
    named = (protected and protected[0]["approvers"]) or rules["approvals"]["approvers"]
    lacking = required - have
    headline = f"Needs {lacking} {'more ' * bool(have)}approval{'s' * (lacking > 1)}"
    headline += f" for changing {scope}" if protected else ""
    who = (
        _either(named) if named and tuple(named) != tuple(ANY_PERSON) else "any person who reviews"
    )
    but = ", other than its author" if rules["approvals"]["forbid_self_approval"] else ""
    return Obstacle(headline, f"This head has {have} of {required}, from {who}{but}.")


def _lease(holder: str, scope: str, reason: str) -> Obstacle:
    if reason == _HELD_BY_ANOTHER:
        remedy = "The change touches those paths, so it waits until the lease ends."
        return Obstacle(f"{principal_of(holder)} holds an exclusive lease on {scope}", remedy)
    remedy = f"{holder} may still be at work there. Until the lease ends, the change lands only "
    remedy += "with its fencing token, which the author or an integrator sends."
    return Obstacle(f"The author holds an exclusive lease on {scope}", remedy, is_own_lease=True)


def _either(names: Sequence[str], most: int = 5) -> str:
    *others, last = [*names[:most], f"{len(names) - most} others"] if names[most:] else names
    return f"{', '.join(others)} or {last}" if others else last
