"""Each repository's audit log, in which every entry's hash covers the one before it."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from storage.database import Db
from storage.sql import insert_into, rows, run, value


class Entry(NamedTuple):
    seq: int
    ts: int
    actor: str
    action: str
    target: str
    details: str  # JSON
    hash: str = ""


_SELECT = f"SELECT {', '.join(Entry._fields)} FROM repo_audit WHERE repo_id = ?"


def chained_hash(previous_hash: str, entry: Entry) -> str:
    return hashlib.sha256(orjson.dumps([previous_hash, *entry[:-1]])).hexdigest()


def newest(db: Db, repo_id: int) -> tuple[int, str]:
    """The last entry's seq and hash."""
    sql = "SELECT seq, hash FROM repo_audit WHERE repo_id = ? ORDER BY seq DESC LIMIT 1"
    return value(db, sql, repo_id) or (0, "")


def append(db: Db, repo_id: int, entry: Entry) -> Entry:
    """Gives the entry its seq and hash."""
    last_seq, last_hash = newest(db, repo_id)
    entry = entry._replace(seq=last_seq + 1)
    entry = entry._replace(hash=chained_hash(last_hash, entry))
    run(db, insert_into("repo_audit", ("repo_id", *Entry._fields)), repo_id, *entry)
    return entry


def after(db: Db, repo_id: int, seq: int, limit: int) -> list[Entry]:
    return rows(Entry, db, f"{_SELECT} AND seq > ? ORDER BY seq LIMIT ?", repo_id, seq, limit)


def walk(db: Db, repo_id: int, *, newest_first: bool = False, before: int = 0) -> Iterator[Entry]:
    """The whole log, or all of it before a seq, lazily."""
    sql = f"{_SELECT} AND seq < ? ORDER BY seq {'DESC' if newest_first else 'ASC'}"
    return map(Entry._make, db.execute(sql, (repo_id, min(before or 2**63, 2**63 - 1))))
