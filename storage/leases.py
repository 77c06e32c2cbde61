"""Leases. Those that are held have indexes of their own, so ended ones cost nothing."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run, value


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


def ended(db: Db, repo_id: int, now: int, limit: int) -> list[Lease]:
    """Newest first."""
    sql = f"""{_SELECT} WHERE repo_id = ? AND (end_reason != '' OR expires_at_ms <= ?)
              ORDER BY fencing_token DESC LIMIT ?"""
    return rows(Lease, db, sql, repo_id, now, limit)


def lapsed(db: Db, now: int) -> list[tuple[int, Lease]]:
    """Those whose expiry is still to be recorded, each with its repository's id."""
    sql = f"SELECT repo_id, {_COLUMNS} FROM leases WHERE end_reason = '' AND expires_at_ms <= ?"
    return [(repo_id, Lease(*lease)) for repo_id, *lease in db.execute(sql, (now,))]
