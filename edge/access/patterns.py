"""Globs over repositories, streams and identities, in which `*` crosses `/`."""

import re
from fnmatch import translate
from functools import lru_cache

import bracex

from edge.access.names import REPO_NAME
from edge.core.errors import Code, Refusal

EVERYTHING = "*"
_WILD = re.compile(r"[*?\[{]")
_ALLOWED = re.compile(r"[^\s\\\x00-\x1f\x7f]{1,256}")
# Anyone may mint a scope, and compiling its patterns holds up every other request.
_MOST_ALTERNATIVES, _MOST_STARS, _LONGEST = 32, 8, 512


def is_literal(pattern: str) -> bool:
    return not _WILD.search(pattern)


def checked(pattern: str, field: str) -> str:
    """Refuses a pattern that is mistyped, so that it cannot silently match nothing."""
    problem = ""
    if not _ALLOWED.fullmatch(pattern):
        problem = "must be 1 to 256 characters, with no space or backslash"
    elif any(pattern.count(opens) != pattern.count(closes) for opens, closes in ("[]", "{}")):
        problem = "has a bracket or brace that is not closed"
    elif pattern.count("*") > _MOST_STARS or not _alternatives(pattern):
        problem = f"may have {_MOST_STARS} stars, and braces that expand to {_LONGEST} characters"
    if problem:
        raise Refusal(Code.invalid_request, f"{field}: a pattern {problem}.")
    return pattern


def checked_repos(pattern: str, field: str) -> str:
    """In the form that repositories' names are kept in."""
    pattern = checked(pattern.lower().removesuffix(".git"), field)
    if ":" in pattern or (is_literal(pattern) and not re.fullmatch(REPO_NAME, pattern)):
        message = f"{field}: expected owner/name, or a pattern like owner/*."
        raise Refusal(Code.invalid_request, message)
    return pattern


def matches(pattern: str, name: str) -> bool:
    if is_literal(prefix := pattern.removesuffix("*")):
        return name == pattern if prefix == pattern else name.startswith(prefix)
    return _compiled(pattern).match(name) is not None


def contains(outer: str, inner: str) -> bool:
    """True only where it is plain that `outer` matches all that `inner` does."""
    if outer in (EVERYTHING, inner):
        return True
    prefix = outer.removesuffix("*")
    is_prefix_pattern = prefix != outer and is_literal(prefix)
    return is_prefix_pattern and is_literal(inner.removesuffix("*")) and inner.startswith(prefix)


def _alternatives(pattern: str) -> list[str]:
    """Empty if there would be too many."""
    try:
        expanded = bracex.expand(pattern, limit=_MOST_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        return []
    return expanded if sum(map(len, expanded)) <= _LONGEST else []


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    # fnmatch's translation does not backtrack, so a caller's pattern cannot stall the server.
    return re.compile("|".join(map(translate, _alternatives(pattern))) or "(?!)")
