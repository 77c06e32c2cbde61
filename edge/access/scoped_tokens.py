"""Mints, lists and revokes `agt_` credentials."""

from itertools import islice

import orjson

from edge.access import narrowing, patterns, run_binding
from edge.access.acts import Act
from edge.access.permissions import PUSH, ROLES, Scope
from edge.access.principal import Principal
from edge.access.roles import checked_identity
from edge.common import tokens
from edge.common.cleaning import scrub_line
from edge.common.identities import AGENT, USER, owner_of
from edge.core.errors import Code, Refusal
from storage import credentials
from storage.credentials import Credential
from storage.database import Db
from storage.sql import json_list

EVERYONE = "*"
_LIST, _REVOKE = "credentials.list", "credentials.revoke"
_DESCRIPTION = 200


def clean_description(text: str) -> str:
    return scrub_line(text[: 10 * _DESCRIPTION], _DESCRIPTION)


def mint(
    act: Act, subject: str, description: str, wanted: Scope, ttl_seconds: int
) -> tuple[Credential, str]:
    minter = act.by
    subject = checked_identity(subject) if subject else minter.identity
    scope = narrowing.narrowed_scope(minter, subject, wanted)
    if scope.run_id:
        run_binding.check_binding(act.db, minter, subject, scope)
    return _issue(act, subject, description, scope, ttl_seconds)


def mint_for_own_agent(act: Act, subject: str, repo: str) -> tuple[Credential, str]:
    """It has no roles of its own: `identify` gives it its person's, which this scope cuts down."""
    person = act.by
    if person.identity != f"{USER}{person.sponsor}":
        message = "Only a signed-in person has agents of their own. Run `signalbox login`."
        raise Refusal(Code.forbidden, message)
    person.require(PUSH, repo)
    held = sorted(name for name in ROLES["writer"] if person.authority.can(name, repo))
    scope = Scope((repo,), person.authority.scope.streams, tuple(held))
    return _issue(act, subject, f"An agent of {person.identity}", scope, 0)


def _issue(
    act: Act, subject: str, description: str, scope: Scope, ttl_seconds: int
) -> tuple[Credential, str]:
    minter = act.by
    parent = credentials.by_id(act.db, minter.credential)
    if parent and parent.revoked_ts:  # while this write was waiting
        raise Refusal(Code.invalid_token, "The token has been revoked.")
    groups = json_list(minter.groups) if minter.kind == "oidc" else parent and parent.groups
    grantors = orjson.loads(parent.grantors) if parent else []
    if minter.identity not in (subject, owner_of(subject)):
        grantors, groups = [*grantors, (minter.identity, groups)], None
    credential = Credential(
        id=tokens.new_id("cred_"),
        kind="scoped",
        subject=subject,
        name=clean_description(description),
        created_by=minter.identity,
        created_ts=act.now,
        expires_ts=narrowing.expiry(minter, subject, ttl_seconds, act.now),
        scope=scope.to_json(),
        parent_id=minter.credential,
        sponsor=minter.sponsor,
        groups=groups,
        grantors=json_list(grantors),
        run_id=scope.run_id or None,
    )
    act.note("credential.mint", id=credential.id, subject=subject, scope=scope._asdict())
    return credential, act.issue(credential)


def listed(
    db: Db, caller: Principal, subject: str, include_ended: bool, now: int, limit: int
) -> list[Credential]:
    whose = None if subject == EVERYONE else checked_identity(subject or caller.identity)
    if whose and caller.identity not in (whose, owner_of(whose)):
        needs = (_LIST, narrowing.DELEGATE) if whose.startswith(AGENT) else (_LIST,)
        if not any(map(caller.authority.can_somewhere, needs)):
            raise Refusal(Code.forbidden, f"Listing those credentials needs {' or '.join(needs)}.")
    found = credentials.scoped(db, whose, include_ended, now)
    return list(islice((each for each in found if _manages(caller, each, _LIST)), limit))


def revoke(act: Act, credential_id: str) -> bool:
    """False if it was revoked already. What it minted goes with it."""
    credential = credentials.by_id(act.db, credential_id)
    if not (credential and credential.kind == "scoped" and _manages(act.by, credential, _REVOKE)):
        raise Refusal(Code.not_found, "There is no such credential that you may revoke.")
    if count := credentials.revoke(act.db, [credential.id], act.now):
        act.record("credential.revoke", id=credential.id, subject=credential.subject, count=count)
    return count > 0


def _manages(caller: Principal, credential: Credential, capability: str) -> bool:
    scope, reach = Scope.from_json(credential.scope), caller.authority.scope.repos
    if caller.authority.scope.run_id not in ("", scope.run_id):
        return False
    # Whoever can mint for a subject on one repository must not reach its credentials on another.
    is_in_reach = not reach or all(
        any(patterns.contains(outer, repo) for outer in reach)
        for repo in scope.repos or (patterns.EVERYTHING,)
    )
    if caller.identity in (credential.subject, owner_of(credential.subject)) and is_in_reach:
        return True
    return narrowing.holds_on_all(caller, capability, scope) or (
        credential.subject.startswith(AGENT)
        and narrowing.holds_on_all(caller, narrowing.DELEGATE, scope)
    )
