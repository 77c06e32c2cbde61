"""Role bindings: who holds which role on which repositories."""

from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Db
from storage.sql import first, json_list, rows, run


class Binding(NamedTuple):
    subject: str
    repo: str
    role: str
    created_by: str
    created_ts: int


_SELECT = f"SELECT {', '.join(Binding._fields)} FROM role_bindings"
_THE_ONE = "WHERE subject = ? AND repo = ? AND role = ?"


def add(db: Db, binding: Binding) -> None:
    run(db, "INSERT INTO role_bindings VALUES (?, ?, ?, ?, ?)", *binding)


def find(db: Db, subject: str, repo: str, role: str) -> Binding | None:
    return first(Binding, db, f"{_SELECT} {_THE_ONE}", subject, repo, role)


def remove(db: Db, subject: str, repo: str, role: str) -> bool:
    return run(db, f"DELETE FROM role_bindings {_THE_ONE}", subject, repo, role) > 0


def every(db: Db) -> list[Binding]:
    return rows(Binding, db, f"{_SELECT} ORDER BY subject, repo, role")


def of_subjects(db: Db, subjects: Iterable[str]) -> list[Binding]:
    sql = f"{_SELECT} WHERE subject IN (SELECT value FROM json_each(?))"
    return rows(Binding, db, sql, json_list(subjects))


def patterned(db: Db) -> list[Binding]:
    """Those whose subject is a pattern of identities. It reads the whole table."""
    sql = f"{_SELECT} WHERE subject GLOB '*[*?{{[]*' AND subject NOT GLOB 'group:*'"
    return rows(Binding, db, sql)
