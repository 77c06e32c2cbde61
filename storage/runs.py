"""Agents' runs. A run's id is unique across repositories."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run


class Run(NamedTuple):
    repo_id: int
    run_id: str
    agent: str  # its name
    task_id: str
    status: str
    started_at_ms: int
    last_heartbeat_ms: int
    finished_at_ms: int = 0
    summary: str = ""


_SELECT = f"SELECT {', '.join(Run._fields)} FROM runs"


def add(db: Db, new: Run) -> None:
    run(db, insert_into("runs", Run._fields), *new)


def update(db: Db, changed: Run) -> None:
    sql = """UPDATE runs SET status = ?, last_heartbeat_ms = ?, finished_at_ms = ?, summary = ?
             WHERE run_id = ?"""
    times = changed.last_heartbeat_ms, changed.finished_at_ms
    run(db, sql, changed.status, *times, changed.summary, changed.run_id)


def by_id(db: Db, run_id: str) -> Run | None:
    return first(Run, db, f"{_SELECT} WHERE run_id = ?", run_id)


def if_ended(db: Db, run_id: str | None) -> Run | None:
    found = by_id(db, run_id) if run_id else None
    return found if found and found.status != "running" else None


def working_on(db: Db, repo_id: int, task_id: str) -> Run | None:
    sql = f"{_SELECT} WHERE repo_id = ? AND task_id = ? AND status = 'running' AND task_id != ''"
    return first(Run, db, sql, repo_id, task_id)


def newest(db: Db, repo_id: int, agent: str, running_only: bool, limit: int) -> list[Run]:
    """An empty `agent` is any."""
    only = "INDEXED BY running_by_heartbeat WHERE status = 'running' AND"
    sql = f"""{_SELECT} {only if running_only else "WHERE"} repo_id = ?
              AND {"agent = ?" if agent else "? = ''"} ORDER BY seq DESC LIMIT ?"""
    return rows(Run, db, sql, repo_id, agent, limit)


def silent_since(db: Db, cutoff: int) -> list[Run]:
    """In every repository."""
    return rows(Run, db, f"{_SELECT} WHERE status = 'running' AND last_heartbeat_ms <= ?", cutoff)
