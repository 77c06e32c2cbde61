"""The scope of a lease: a glob that, like a room's claim, matches however a path is cased."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from edge.common.paths import match_key
from edge.common.quoting import quoted
from edge.repos.limits import invalid
from edge.repos.policy import globs

_SHOWN = 120


def checked_scope(sent: str, field: str) -> str:
    scope = sent.strip().replace("\\", "/")
    if problem := globs.problem_with(scope) or globs.problem_with(match_key(scope)):
        raise invalid(f"{field}: the glob {quoted(scope[:_SHOWN], _SHOWN)} {problem}.")
    return scope


@lru_cache(maxsize=16_384)
def starts(scope: str) -> tuple[str, ...]:
    """If the scope covers a path, the path's key with a slash after it starts with one of these."""
    return globs.literal_starts(match_key(scope))


def overlap(one: str, other: str) -> bool:
    """True whenever some path could be under both. Only what precedes a wildcard is compared."""
    return any(a.startswith(b) or b.startswith(a) for a in starts(one) for b in starts(other))


class Covered:
    """Finds which of some paths a scope covers."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths

    def first_under(self, scope: str) -> str | None:
        key = self._keys.first_matching(match_key(scope))
        return key and self._spellings[key]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {match_key(path): path for path in self._paths}

    @cached_property
    def _keys(self) -> globs.Paths:
        return globs.Paths(self._spellings)
