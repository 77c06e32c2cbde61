"""Each stream's merge queue, with the entries that have been through it."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run, value


class Entry(NamedTuple):
    id: int
    stream: str
    proposal: str
    state: str
    enqueued_by: str
    enqueued_at_ms: int
    processed_at_ms: int = 0
    outcome: str = ""
    waiting_since_ms: int = 0
    fencing_tokens: str = "[]"  # JSON
    task_id: str = ""


_SELECT = f"SELECT {', '.join(Entry._fields)} FROM queue WHERE repo_id = ? AND stream = ?"


def add(db: Db, repo_id: int, entry: Entry) -> None:
    run(db, insert_into("queue", ("repo_id", *Entry._fields)), repo_id, *entry)


def mark(db: Db, repo_id: int, entry: Entry) -> None:
    sql = """UPDATE queue SET state = ?, processed_at_ms = ?, outcome = ?, waiting_since_ms = ?
             WHERE repo_id = ? AND stream = ? AND id = ?"""
    progress = entry.state, entry.processed_at_ms, entry.outcome, entry.waiting_since_ms
    run(db, sql, *progress, repo_id, entry.stream, entry.id)


def set_terms(db: Db, repo_id: int, entry: Entry) -> None:
    sql = """UPDATE queue SET fencing_tokens = ?, task_id = ?
             WHERE repo_id = ? AND stream = ? AND id = ?"""
    run(db, sql, entry.fencing_tokens, entry.task_id, repo_id, entry.stream, entry.id)


def will_finish(db: Db, task_id: str) -> bool:
    sql = "SELECT 1 FROM queue WHERE task_id = ? AND state = 'queued' AND task_id != '' LIMIT 1"
    return bool(value(db, sql, task_id))


def by_id(db: Db, repo_id: int, stream: str, entry_id: int) -> Entry:
    return rows(Entry, db, f"{_SELECT} AND id = ?", repo_id, stream, entry_id)[0]


def queued(db: Db, repo_id: int, stream: str, proposal: str) -> Entry | None:
    sql = f"{_SELECT} AND proposal = ? AND state = 'queued'"
    return first(Entry, db, sql, repo_id, stream, proposal)


def latest(db: Db, repo_id: int, stream: str, proposal: str, made_at_ms: int) -> Entry | None:
    """The search goes no further back than `made_at_ms`, when the proposal was opened."""
    sql = f"{_SELECT} AND (proposal = ? OR enqueued_at_ms < ?) ORDER BY id DESC LIMIT 1"
    found = first(Entry, db, sql, repo_id, stream, proposal, made_at_ms)
    return found if found and found.proposal == proposal else None


def waiting(db: Db, repo_id: int, stream: str) -> list[Entry]:
    """Oldest first."""
    return sorted(rows(Entry, db, f"{_SELECT} AND state = 'queued'", repo_id, stream))


def with_recent(db: Db, repo_id: int, stream: str, most_processed: int) -> list[Entry]:
    """All that wait and the latest of the others, oldest first."""
    sql = f"""{_SELECT} AND state = 'queued' UNION ALL SELECT * FROM (
              SELECT {", ".join(Entry._fields)} FROM queue
              WHERE repo_id = ?1 AND stream = ?2 AND state != 'queued' ORDER BY id DESC LIMIT ?3)"""
    return sorted(rows(Entry, db, sql, repo_id, stream, most_processed))
