"""The public keys with which services get their tokens."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run


class ServiceKey(NamedTuple):
    id: str
    subject: str
    public_key: str
    description: str
    scope: str  # JSON
    created_by: str
    created_at_ms: int
    revoked_at_ms: int = 0
    last_used_ms: int = 0


_SELECT = f"SELECT {', '.join(ServiceKey._fields)} FROM service_keys"


def add(db: Db, key: ServiceKey) -> None:
    run(db, insert_into("service_keys", ServiceKey._fields), *key)


def update(db: Db, key: ServiceKey) -> None:
    sql = "UPDATE service_keys SET revoked_at_ms = ?, last_used_ms = ? WHERE id = ?"
    run(db, sql, key.revoked_at_ms, key.last_used_ms, key.id)


def forget_expired_tokens(db: Db, key_id: str, now: int) -> None:
    run(db, "DELETE FROM credentials WHERE parent_id = ? AND expires_ts <= ?", key_id, now)


def by_id(db: Db, key_id: str) -> ServiceKey | None:
    return first(ServiceKey, db, f"{_SELECT} WHERE id = ?", key_id)


def live(db: Db, public_key: str) -> ServiceKey | None:
    sql = f"{_SELECT} WHERE public_key = ? AND revoked_at_ms = 0"
    return first(ServiceKey, db, sql, public_key)


def every(db: Db) -> list[ServiceKey]:
    """Newest first."""
    return rows(ServiceKey, db, f"{_SELECT} ORDER BY rowid DESC")
