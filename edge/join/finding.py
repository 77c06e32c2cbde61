"""Finds the hosted work that bears on a path."""

import re
from collections.abc import Iterator
from functools import lru_cache

from edge.common.paths import match_key
from edge.repos.policy import scopes
from storage import hosted
from storage.database import Db
from storage.hosted import Work

_BRACES_OR_BRACKETS = re.compile(r"[{\[].*[}\]]")
_NOT_LITERAL = re.compile(r"[*?/]")


def index_scope(db: Db, repo_id: int, lease: Work) -> None:
    """Stores what every path under the scope has, so that a check tries few scopes."""
    folders = {start[: start.rfind("/") + 1] for start in scopes.starts(lease.scope)}
    pieces = _NOT_LITERAL.split(_BRACES_OR_BRACKETS.sub("*", match_key(lease.scope)))
    outline = "*".join(["", *(piece for piece in pieces if piece not in ("", ".")), ""])
    hosted.set_scope(db, repo_id, lease.id, folders, outline)


def work_on(db: Db, repo_id: int, path_key: str, now: int) -> Iterator[Work]:
    """Exclusive leases, then edits, then soft leases. The newest of each comes first."""
    near = hosted.leases_near(db, repo_id, path_key, now)
    leases = sorted((one for one in near if _covers(one.scope, path_key)), key=lambda one: -one.id)
    yield from (lease for lease in leases if lease.exclusive)
    yield from hosted.on_file(db, repo_id, path_key, now)
    yield from (lease for lease in leases if not lease.exclusive)


@lru_cache(maxsize=16_384)
def _covers(scope: str, path_key: str) -> bool:
    """By the very test that a landing is put to."""
    return scopes.Covered([path_key]).first_under(scope) is not None
