"""Leases. Those that are held have indexes of their own, so ended ones cost nothing."""

from collections.abc import Collection
from typing import NamedTuple

from edge.common.paths import match_key, with_ancestors
from storage.database import Db
from storage.sql import first, insert_into, json_list, rows, run, value

# Looking up more takes longer than reading all the leases that a repository may hold.
_MOST_PATHS_LOOKED_UP = 2000


class Lease(NamedTuple):
    id: str
    scope: str  # a glob
    holder: str
    exclusive: int
    fencing_token: int
    expires_at_ms: int
    acquired_at_ms: int = 0
    task_id: str = ""
    released_at_ms: int = 0
    end_reason: str = ""

    def as_of(self, now: int) -> "Lease":
        """It has ended at its expiry, even if that is not yet recorded."""
        has_lapsed = not self.end_reason and self.expires_at_ms <= now
        return self._replace(end_reason="expired") if has_lapsed else self


_COLUMNS = ", ".join(Lease._fields)
_SELECT = f"SELECT {_COLUMNS} FROM leases"


def next_token(db: Db, repo_id: int) -> int:
    return 1 + (value(db, "SELECT max(fencing_token) FROM leases WHERE repo_id = ?", repo_id) or 0)


def add(db: Db, repo_id: int, lease: Lease) -> None:
    run(db, insert_into("leases", ("repo_id", *Lease._fields)), repo_id, *lease)


def update(db: Db, lease: Lease) -> None:
    sql = "UPDATE leases SET expires_at_ms = ?, released_at_ms = ?, end_reason = ? WHERE id = ?"
    run(db, sql, lease.expires_at_ms, lease.released_at_ms, lease.end_reason, lease.id)


def by_id(db: Db, repo_id: int, lease_id: str) -> Lease | None:
    return first(Lease, db, f"{_SELECT} WHERE id = ? AND repo_id = ?", lease_id, repo_id)


def active(db: Db, repo_id: int, now: int) -> list[Lease]:
    """Oldest first."""
    sql = f"""{_SELECT} INDEXED BY held_leases WHERE repo_id = ? AND end_reason = ''
              AND expires_at_ms > ? ORDER BY fencing_token"""
    return rows(Lease, db, sql, repo_id, now)


def held_by(db: Db, holder: str, now: int) -> list[Lease]:
    """For a run's identity, which belongs to one repository. Oldest first."""
    sql = f"""{_SELECT} WHERE holder = ? AND end_reason = '' AND expires_at_ms > ?
              ORDER BY fencing_token"""
    return rows(Lease, db, sql, holder, now)


def near(db: Db, repo_id: int, paths: Collection[str], now: int) -> list[Lease]:
    """Every active lease that covers one of the paths, and some that do not. Oldest first."""
    if len(paths) > _MOST_PATHS_LOOKED_UP:
        return active(db, repo_id, now)
    keys = (match_key(path).encode(errors="replace").decode() for path in paths)
    folders = {"", *(f"{folder}/" for key in keys for folder in with_ancestors(key))}
    sql = f"""{_SELECT} WHERE id IN (
                  SELECT name FROM json_each(?) CROSS JOIN hosted_scopes AS s
                  CROSS JOIN hosted_work AS w
                  WHERE s.repo_id = ? AND folder_key = value AND w.id = work_id)
              AND +end_reason = '' AND +expires_at_ms > ? ORDER BY fencing_token"""
    return rows(Lease, db, sql, json_list(folders), repo_id, now)


def around(db: Db, repo_id: int, starts: Collection[str], now: int) -> list[Lease]:
    """Every active lease whose start begins, or begins with, one of these, and some others."""
    folders = {"", *(one[: n + 1] for one in starts for n, sign in enumerate(one) if sign == "/")}
    scopes = "SELECT work_id FROM json_each(?{}) CROSS JOIN hosted_scopes WHERE repo_id = ?1"
    sql = f"""{_SELECT} WHERE id IN (SELECT name FROM hosted_work WHERE id IN (
                  {scopes.format(2)} AND folder_key = value UNION ALL {scopes.format(3)}
                  AND folder_key > value AND folder_key < value || CAST(x'ff' AS TEXT)))
              AND +end_reason = '' AND +expires_at_ms > ?4 ORDER BY fencing_token"""
    return rows(Lease, db, sql, repo_id, json_list(folders), json_list(starts), now)


def count_unended(db: Db, repo_id: int) -> int:
    """From the index alone, so with those whose expiry is still to be recorded."""
    sql = "SELECT count(*) FROM leases INDEXED BY held_leases WHERE repo_id = ? AND end_reason = ''"
    return int(value(db, sql, repo_id))


def ended(db: Db, repo_id: int, now: int, limit: int) -> list[Lease]:
    """Newest first."""
    sql = f"""{_SELECT} WHERE repo_id = ? AND (end_reason != '' OR expires_at_ms <= ?)
              ORDER BY fencing_token DESC LIMIT ?"""
    return rows(Lease, db, sql, repo_id, now, limit)


def lapsed(db: Db, now: int) -> list[tuple[int, Lease]]:
    """Those whose expiry is still to be recorded, each with its repository's id."""
    sql = f"SELECT repo_id, {_COLUMNS} FROM leases WHERE end_reason = '' AND expires_at_ms <= ?"
    return [(repo_id, Lease(*lease)) for repo_id, *lease in db.execute(sql, (now,))]
