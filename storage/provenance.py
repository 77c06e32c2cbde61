"""Agents' signed records of how they made a changeset."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import insert_into, rows, run, value


class Entry(NamedTuple):
    changeset: str
    id: int
    agent: str  # its name
    public_key: str
    signature: str
    created_at_ms: int
    record: bytes


def add(db: Db, repo_id: int, entry: Entry) -> None:
    run(db, insert_into("provenance", ("repo_id", *Entry._fields)), repo_id, *entry)


def of_changeset(db: Db, repo_id: int, changeset: str) -> list[Entry]:
    """Oldest first."""
    sql = f"""SELECT {", ".join(Entry._fields)} FROM provenance
              WHERE repo_id = ? AND changeset = ? ORDER BY id"""
    return rows(Entry, db, sql, repo_id, changeset)


def is_vouched_for(db: Db, repo_id: int, changeset: str, agent: str) -> bool:
    """By a record that was signed with the key that the agent has now."""
    sql = """SELECT 1 FROM provenance JOIN agents USING (repo_id, public_key)
             WHERE repo_id = ? AND changeset = ? AND agent = ? AND name = agent LIMIT 1"""
    return bool(value(db, sql, repo_id, changeset, agent))
