"""The answers recorded under idempotency keys."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, run


class Key(NamedTuple):
    credential: str
    scope: str
    key: str


class Record(NamedTuple):
    fingerprint: bytes
    status: int
    body: bytes


def find(db: Db, key: Key, now: int) -> Record | None:
    sql = """SELECT fingerprint, status, body FROM idempotency
             WHERE credential = ? AND scope = ? AND key = ? AND expires_ts > ?"""
    return first(Record, db, sql, *key, now)


def save(db: Db, key: Key, record: Record, expires_ts: int) -> None:
    sql = "INSERT OR REPLACE INTO idempotency VALUES (?, ?, ?, ?, ?, ?, ?)"
    run(db, sql, *key, *record, expires_ts)


def delete_scope(db: Db, scope: str, limit: int) -> int:
    sql = """DELETE FROM idempotency WHERE rowid IN (
                 SELECT rowid FROM idempotency WHERE scope = ? LIMIT ?)"""
    return run(db, sql, scope, limit)


def delete_expired(db: Db, now: int, limit: int) -> int:
    sql = """DELETE FROM idempotency WHERE rowid IN (
                 SELECT rowid FROM idempotency WHERE expires_ts <= ? LIMIT ?)"""
    return run(db, sql, now, limit)
