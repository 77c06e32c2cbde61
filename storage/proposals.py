"""Proposals to land a changeset on a stream."""

from typing import NamedTuple

from edge.common.identities import principal_of
from storage.database import Db
from storage.sql import insert_into, rows, run, value


class Proposal(NamedTuple):
    id: str
    stream: str
    head: str
    title: str
    description: str
    author: str
    state: str
    task_id: str
    integrated_as: str
    created_ts: int
    updated_ts: int  # while it is open, when it got its head


class Filters(NamedTuple):
    """An empty one lets everything through. An author's runs count as the author."""

    state: str = ""
    stream: str = ""
    author: str = ""


_SELECT = f"SELECT {', '.join(Proposal._fields)} FROM proposals WHERE repo_id = :repo"
_CONDITIONS = {
    "state": "state = :state",
    "stream": "stream = :stream",
    "author": "(author = :author OR (author > :author || '#' AND author < :author || '$'))",
    # The rowid keeps the order of proposals that were opened in one millisecond.
    "after": """(created_ts, rowid) <
                (SELECT created_ts, rowid FROM proposals WHERE repo_id = :repo AND id = :after)""",
}


def add(db: Db, repo_id: int, proposal: Proposal) -> None:
    run(db, insert_into("proposals", ("repo_id", *Proposal._fields)), repo_id, *proposal)


def update(db: Db, repo_id: int, proposal: Proposal) -> None:
    sql = """UPDATE proposals SET head = ?, state = ?, integrated_as = ?, updated_ts = ?
             WHERE repo_id = ? AND id = ?"""
    changed = proposal.head, proposal.state, proposal.integrated_as, proposal.updated_ts
    run(db, sql, *changed, repo_id, proposal.id)


def starting(db: Db, repo_id: int, prefix: str) -> list[Proposal]:
    """At most two, which is enough to tell whether the prefix is unique."""
    return rows(Proposal, db, f"{_SELECT} AND id >= ?2 AND id < ?2 || '~' LIMIT 2", repo_id, prefix)


def count_open(db: Db, repo_id: int) -> int:
    sql = "SELECT count(*) FROM proposals WHERE repo_id = ? AND state = 'open'"
    return int(value(db, sql, repo_id))


def open_by(db: Db, repo_id: int, stream: str, author: str) -> list[Proposal]:
    """Newest first, whichever of the author's runs opened them."""
    return page(db, repo_id, Filters("open", stream, principal_of(author)))


def page(
    db: Db, repo_id: int, filters: Filters, after: str = "", limit: int = -1
) -> list[Proposal]:
    """Newest first, from the one that follows the proposal `after`."""
    given = {name: text for name, text in {**filters._asdict(), "after": after}.items() if text}
    where = " AND ".join([_SELECT, *(_CONDITIONS[name] for name in given)])
    sql = f"{where} ORDER BY created_ts DESC, rowid DESC LIMIT :limit"
    return list(map(Proposal._make, db.execute(sql, {"repo": repo_id, "limit": limit, **given})))
