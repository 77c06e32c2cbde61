"""The agents that are registered with a repository."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, rows, run


class Agent(NamedTuple):
    name: str
    public_key: str
    role: str
    created_at_ms: int


_SELECT = f"SELECT {', '.join(Agent._fields)} FROM agents WHERE repo_id = ?"


def save(db: Db, repo_id: int, agent: Agent) -> None:
    run(db, "INSERT OR REPLACE INTO agents VALUES (?, ?, ?, ?, ?)", repo_id, *agent)


def by_name(db: Db, repo_id: int, name: str) -> Agent | None:
    return first(Agent, db, f"{_SELECT} AND name = ?", repo_id, name)


def every(db: Db, repo_id: int) -> list[Agent]:
    return rows(Agent, db, f"{_SELECT} ORDER BY name", repo_id)
