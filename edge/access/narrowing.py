"""The rule for minting: a new credential gains no capability, repository or minute of life."""

from collections.abc import Callable

from edge.access import patterns
from edge.access.permissions import CAPABILITIES, NEVER_DELEGATED, Scope
from edge.access.principal import BOOTSTRAP_ADMIN, Principal
from edge.common.cleaning import scrub_line
from edge.common.identities import AGENT, owner_of
from edge.common.times import DAY, HOUR, SECOND
from edge.core.errors import Code, Refusal

MINT, DELEGATE = "credentials.mint", "credentials.delegate"
_MOST_PATTERNS = 50


def narrowed_scope(minter: Principal, subject: str, wanted: Scope) -> Scope:
    """What is left out of `wanted` is inherited from the minter's own scope."""
    is_bootstrap = subject == BOOTSTRAP_ADMIN.identity != minter.identity
    if is_bootstrap or subject.startswith("system:"):
        raise Refusal(Code.forbidden, "No credential can be minted for a system identity.")
    if "#" in subject:
        raise Refusal(Code.invalid_request, "subject: must not name a run, with '#'.")
    if subject != minter.identity and (owner := owner_of(subject)):
        raise Refusal(Code.forbidden, f"That agent is {owner}'s own, and only they get its tokens.")
    outer = minter.authority.scope
    if outer.run_id and (subject != minter.identity or wanted.run_id not in ("", outer.run_id)):
        raise Refusal(Code.forbidden, "This credential mints only for the run that it is bound to.")
    scope = Scope(
        repos=_within(outer.repos, wanted.repos, "scope.repos", patterns.checked_repos),
        streams=_within(outer.streams, wanted.streams, "scope.streams", patterns.checked),
        operations=_operations_within(outer.operations or CAPABILITIES, wanted.operations)
        or outer.operations,
        run_id=wanted.run_id or outer.run_id,
    )
    if subject == minter.identity or holds_on_all(minter, MINT, scope):
        return scope
    if not (subject.startswith(AGENT) and holds_on_all(minter, DELEGATE, scope)):
        raise Refusal(
            Code.forbidden,
            f"Minting for another needs {MINT}, or {DELEGATE} for an agent, on every repository "
            "of the scope. An empty list of repositories means all of them.",
        )
    held = {name for name in CAPABILITIES - NEVER_DELEGATED if holds_on_all(minter, name, scope)}
    # An empty list would mean everything.
    if operations := _operations_within(frozenset(held), wanted.operations) or tuple(sorted(held)):
        return scope._replace(operations=operations)
    raise Refusal(Code.forbidden, "This credential holds no capability that it may delegate.")


def expiry(minter: Principal, subject: str, ttl_seconds: int, now: int) -> int:
    default, longest = (HOUR, HOUR) if subject.startswith(AGENT) else (DAY, 30 * DAY)
    if ttl_seconds * SECOND > longest:
        message = f"ttl_secs: at most {longest // SECOND} for this subject."
        raise Refusal(Code.invalid_request, message)
    return min(now + (ttl_seconds * SECOND or default), minter.valid_until)


def holds_on_all(principal: Principal, capability: str, scope: Scope) -> bool:
    repos = scope.repos or (patterns.EVERYTHING,)
    return all(principal.authority.can(capability, repo) for repo in repos)


def _within(
    outer: tuple[str, ...], wanted: tuple[str, ...], field: str, check: Callable[[str, str], str]
) -> tuple[str, ...]:
    if len(wanted) > _MOST_PATTERNS:
        raise Refusal(Code.invalid_request, f"{field}: at most {_MOST_PATTERNS} patterns.")
    wanted = tuple(check(pattern, field) for pattern in wanted)
    for pattern in wanted:
        if outer and not any(patterns.contains(allowed, pattern) for allowed in outer):
            message = f"{field}: {scrub_line(pattern, 80)} is outside this credential's own scope."
            raise Refusal(Code.forbidden, message)
    return tuple(dict.fromkeys(wanted)) or outer


def _operations_within(
    allowed: frozenset[str] | tuple[str, ...], wanted: tuple[str, ...]
) -> tuple[str, ...]:
    for name in wanted:
        if name not in CAPABILITIES:
            message = f"scope.operations: {scrub_line(name, 80)} is not a capability."
            raise Refusal(Code.invalid_request, message)
        if name not in allowed:
            raise Refusal(Code.forbidden, f"scope.operations: {name} is not this minter's to give.")
    return tuple(dict.fromkeys(wanted))
