"""Streams, and the log of their moves."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run, value


class Stream(NamedTuple):
    name: str
    head: str
    version: int
    created_by: str
    created_ts: int
    policy_version: int = 0


class Move(NamedTuple):
    seq: int
    old_head: str
    new_head: str
    version: int
    operation_id: str
    actor: str
    timestamp_ms: int
    reason: str


_SELECT = f"""
    SELECT {", ".join(Stream._fields[:-1])}, (
        SELECT coalesce(max(version), 0) FROM policies
        WHERE repo_id = streams.repo_id AND stream = streams.name)
    FROM streams WHERE repo_id = ?"""


def add(db: Db, repo_id: int, stream: Stream) -> None:
    run(db, insert_into("streams", ("repo_id", *Stream._fields[:-1])), repo_id, *stream[:-1])


def remove(db: Db, repo_id: int, name: str) -> None:
    run(db, "DELETE FROM streams WHERE repo_id = ? AND name = ?", repo_id, name)


def by_name(db: Db, repo_id: int, name: str) -> Stream | None:
    return first(Stream, db, f"{_SELECT} AND name = ?", repo_id, name)


def every(db: Db, repo_id: int) -> list[Stream]:
    return rows(Stream, db, f"{_SELECT} ORDER BY name", repo_id)


def count(db: Db, repo_id: int) -> int:
    return int(value(db, "SELECT count(*) FROM streams WHERE repo_id = ?", repo_id))


def last_version(db: Db, repo_id: int, name: str) -> int:
    """Of any stream that has had this name, so that a version is never used twice."""
    moves = reflog(db, repo_id, name, 1)
    return moves[0].version if moves else 0


def move(db: Db, repo_id: int, name: str, moved: Move) -> None:
    sql = "UPDATE streams SET head = ?, version = ? WHERE repo_id = ? AND name = ?"
    run(db, sql, moved.new_head, moved.version, repo_id, name)
    run(db, insert_into("reflog", ("repo_id", "stream", *Move._fields)), repo_id, name, *moved)


def reflog(db: Db, repo_id: int, name: str, limit: int) -> list[Move]:
    """Newest first."""
    sql = f"""SELECT {", ".join(Move._fields)} FROM reflog
              WHERE repo_id = ? AND stream = ? ORDER BY seq DESC LIMIT ?"""
    return rows(Move, db, sql, repo_id, name, limit)


def head_before(db: Db, repo_id: int, name: str, reason: str) -> str | None:
    """Before its newest move for that reason, if it had one."""
    sql = """SELECT old_head FROM reflog WHERE repo_id = ? AND stream = ? AND reason = ?
             ORDER BY seq DESC LIMIT 1"""
    head: str | None = value(db, sql, repo_id, name, reason)
    return head
