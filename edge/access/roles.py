"""Grants, revokes and looks up role bindings."""

import re
from collections.abc import Iterable

from edge.access import patterns
from edge.access.acts import Act
from edge.access.permissions import ROLES, Grant
from edge.access.principal import BOOTSTRAP_ADMIN, Principal
from edge.common.identities import USER, principal_of
from edge.core.errors import Code, Refusal
from storage import roles
from storage.database import Db
from storage.roles import Binding

MANAGE = "roles.manage"
GROUP = "group:"
_IDENTITY = re.compile(r"(?:user|agent|service|system):[A-Za-z0-9._@#+-]{1,128}")
_GROUP = re.compile(r"group:[^\x00-\x1f\x7f]{1,256}")


def checked_identity(text: str) -> str:
    if not _IDENTITY.fullmatch(text):
        message = "subject: expected user:NAME, agent:NAME or service:NAME."
        raise Refusal(Code.invalid_request, message)
    return _fold_login(text)


def grants_of(
    db: Db, identity: str, groups: Iterable[str], patterned: list[Binding] | None = None
) -> tuple[Grant, ...]:
    """A caller who asks about many keeps `roles.patterned`, and passes it in."""
    if identity == BOOTSTRAP_ADMIN.identity:
        return BOOTSTRAP_ADMIN.authority.grants
    found = _bindings_of(db, identity, groups, patterned)
    return tuple(Grant(binding.repo, binding.role) for binding in found)


def grant(act: Act, subject: str, repo: str, role: str) -> Binding:
    subject, repo = _checked_binding(act.by, subject, repo, role)
    if existing := roles.find(act.db, subject, repo, role):
        return existing
    binding = Binding(subject, repo, role, act.by.identity, act.now)
    roles.add(act.db, binding)
    act.record("role.grant", subject=subject, repo=repo, role=role)
    return binding


def revoke(act: Act, subject: str, repo: str, role: str) -> None:
    subject, repo = _checked_binding(act.by, subject, repo, role)
    if not roles.remove(act.db, subject, repo, role):
        raise Refusal(Code.not_found, "There is no binding of that subject, repository and role.")
    act.record("role.revoke", subject=subject, repo=repo, role=role)


def visible_bindings(db: Db, caller: Principal, subject: str, repo: str) -> list[Binding]:
    """The caller's own, and those that they manage. An empty filter matches all."""
    subject, repo = _fold_login(subject), repo and patterns.checked_repos(repo, "repo")
    manages = caller.authority.can_somewhere(MANAGE)
    if subject not in ("", caller.identity) and not manages:
        raise Refusal(Code.forbidden, f"Listing another's roles needs {MANAGE}.")
    own = set(_bindings_of(db, caller.identity, caller.groups))
    return [
        binding
        for binding in (roles.every(db) if manages else sorted(own))
        if subject in ("", binding.subject)
        and repo in ("", binding.repo)
        and (binding in own or caller.authority.can(MANAGE, binding.repo))
    ]


def _bindings_of(
    db: Db, identity: str, groups: Iterable[str], patterned: list[Binding] | None = None
) -> list[Binding]:
    identities = {identity, principal_of(identity)}
    return roles.of_subjects(db, identities | {GROUP + group for group in groups}) + [
        binding
        for binding in (roles.patterned(db) if patterned is None else patterned)
        if any(patterns.matches(binding.subject, name) for name in identities)
    ]


def _checked_binding(caller: Principal, subject: str, repo: str, role: str) -> tuple[str, str]:
    repo = patterns.checked_repos(repo or patterns.EVERYTHING, "repo")
    caller.require(MANAGE, repo)
    if role not in ROLES:
        raise Refusal(Code.invalid_request, f"role: expected one of {', '.join(ROLES)}.")
    if _GROUP.fullmatch(subject):
        return subject, repo
    if patterns.is_literal(subject):
        return checked_identity(subject), repo
    return patterns.checked(_fold_login(subject), "subject"), repo


def _fold_login(subject: str) -> str:
    """Logins are lower case, however they are typed."""
    return subject.lower() if subject.startswith(USER) else subject
