"""Roles, scopes, and the rule that a call needs both."""

from collections.abc import Iterable
from typing import NamedTuple

import orjson

from edge.access import patterns

# fmt: off
_READABLE = (
    "repo", "objects", "operation", "history", "tree", "stream", "workspace", "proposal", "queue",
    "attestation", "agent", "task", "lease", "provenance", "events", "policy", "pins", "jobs",
)
_READER = frozenset({*(f"{thing}.read" for thing in _READABLE), "integrate.prepare", "predict"})
_WRITER = _READER | {
    "objects.write", "publish", "stream.create", "workspace.write", "proposal.create",
    "proposal.update", "proposal.close", "integrate.validate", "queue.write", "agent.register",
    "agent.run", "task.write", "lease.write", "provenance.write",
}
_DELEGATING = frozenset({"credentials.delegate", "agent.operate"})
_ADMINISTRATIVE = frozenset({
    "repo.create", "repo.configure", "stream.cas", "stream.force", "policy.write", "pins.write",
    "audit.read", "gc.run", "fsck.run", "credentials.mint", "credentials.list",
    "credentials.revoke", "roles.manage",
})
ROLES = {
    "reader": _READER,
    "writer": _WRITER,
    "reviewer": _READER | {"proposal.review"},
    "integrator": _READER | {
        "integrate.run", "integrate.validate", "queue.write", "queue.run", "proposal.close",
    },
    "runner": _READER | {"jobs.claim", "attestation.submit"},
    "delegator": _WRITER | _DELEGATING,
}
# fmt: on
CAPABILITIES = _ADMINISTRATIVE.union(*ROLES.values())
ROLES["admin"] = CAPABILITIES
NEVER_DELEGATED = _ADMINISTRATIVE | _DELEGATING

# The capabilities that stand for "can push" and "is an admin of" a repository.
PUSH = "objects.write"
ADMINISTER = "repo.configure"


class Scope(NamedTuple):
    """What a credential is limited to. An empty list limits nothing."""

    repos: tuple[str, ...] = ()
    streams: tuple[str, ...] = ()
    operations: tuple[str, ...] = ()
    run_id: str = ""

    @classmethod
    def from_json(cls, text: str) -> "Scope":
        return cls.of(**orjson.loads(text))

    @classmethod
    def of(cls, run_id: str = "", **lists: Iterable[str]) -> "Scope":
        return cls(**{name: tuple(items) for name, items in lists.items()}, run_id=run_id)

    def to_json(self) -> str:
        return orjson.dumps(self._asdict()).decode()

    def allows(self, capability: str) -> bool:
        return not self.operations or capability in self.operations


class Grant(NamedTuple):
    repo: str  # a pattern
    role: str


class Authority(NamedTuple):
    grants: tuple[Grant, ...] = ()
    scope: Scope = Scope()

    def can(self, capability: str, repo: str) -> bool:
        """`repo` may be a pattern, and then the capability must hold on all that it matches."""
        return (
            self.scope.allows(capability)
            and (not self.scope.repos or any(_covers(outer, repo) for outer in self.scope.repos))
            and any(
                capability in ROLES[grant.role] and _covers(grant.repo, repo)
                for grant in self.grants
            )
        )

    def can_somewhere(self, capability: str) -> bool:
        places = (*(grant.repo for grant in self.grants), *self.scope.repos)
        return any(self.can(capability, place) for place in places)


def _covers(outer: str, repo: str) -> bool:
    test = patterns.matches if patterns.is_literal(repo) else patterns.contains
    return test(outer, repo)
