"""Tasks, and which wait for which."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, insert_into, rows, run, value


class Task(NamedTuple):
    id: str
    state: str
    owner: str
    created_by: str
    created_at_ms: int
    updated_at_ms: int
    title: str
    scope: str  # a JSON list
    description: str
    # These three are worked out when a task is read.
    seq: int = 0
    depends_on: str = "[]"  # a JSON list
    ready: int = True


_STORED = Task._fields[:-3]
_IS_READY = """NOT EXISTS (
    SELECT 1 FROM task_dependencies JOIN tasks AS needed ON needed.id = depends_on
    WHERE task = tasks.id AND needed.state != 'done')"""
_SELECT = f"""
    SELECT {", ".join(_STORED)}, seq,
        (SELECT json_group_array(depends_on ORDER BY rowid) FROM task_dependencies
         WHERE task = tasks.id),
        {_IS_READY}
    FROM tasks WHERE repo_id = ?"""


def add(db: Db, repo_id: int, task: Task) -> None:
    run(db, insert_into("tasks", ("repo_id", *_STORED)), repo_id, *task[: len(_STORED)])


def update(db: Db, task: Task) -> None:
    sql = "UPDATE tasks SET state = ?, owner = ?, updated_at_ms = ? WHERE id = ?"
    run(db, sql, task.state, task.owner, task.updated_at_ms, task.id)


def by_id(db: Db, repo_id: int, task_id: str) -> Task | None:
    return first(Task, db, f"{_SELECT} AND id = ?", repo_id, task_id)


def page(db: Db, repo_id: int, state: str, ready_only: bool, after: int, limit: int) -> list[Task]:
    """Oldest first. An empty `state` is any."""
    sql = f"""{_SELECT} AND {"state = ?" if state else "? = ''"} AND seq > ?
              AND {_IS_READY if ready_only else "true"} ORDER BY seq LIMIT ?"""
    return rows(Task, db, sql, repo_id, state, after, limit)


def add_dependency(db: Db, task_id: str, depends_on: str) -> bool:
    """False if it was there."""
    sql = "INSERT OR IGNORE INTO task_dependencies VALUES (?, ?)"
    return bool(run(db, sql, task_id, depends_on))


def waits_for(db: Db, task_id: str, other: str) -> bool:
    """Through any number of tasks, or by being it."""
    sql = """WITH RECURSIVE needed (id) AS (
                 SELECT ? UNION SELECT depends_on FROM task_dependencies JOIN needed ON task = id)
             SELECT 1 FROM needed WHERE id = ? LIMIT 1"""
    return bool(value(db, sql, task_id, other))
