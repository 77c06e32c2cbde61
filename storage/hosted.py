"""Hosted work as a room sees it: leases, open proposals and workspaces, found by path."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from typing import NamedTuple

from edge.common.paths import with_ancestors
from edge.common.shapes import HostedKind
from storage.database import Db
from storage.sql import column, first, insert_into, json_list, rows, run, value


class Work(NamedTuple):
    kind: HostedKind
    name: str
    identity: str
    task: str
    last_ts: int
    expires_ts: int
    title: str = ""
    stream: str = ""
    head: str = ""
    files: int = 0
    scope: str = ""
    exclusive: int = 0
    # These two are worked out when it is read.
    id: int = 0
    proposal: str | None = None


class File(NamedTuple):
    file_path: str
    content: str


class WorkFile(NamedTuple):
    work_id: int
    path_key: str
    file_path: str
    content: str


_STORED = Work._fields[:-2]
_COLUMNS = f"""{", ".join(f"w.{name}" for name in _STORED)}, w.id,
    CASE WHEN w.kind = 'proposal' THEN w.name WHEN w.task != '' THEN (
        SELECT name FROM hosted_work INDEXED BY hosted_work_by_identity
        WHERE (repo_id, identity, kind, task) = (w.repo_id, w.identity, 'proposal', w.task)
        ORDER BY id DESC LIMIT 1) END"""
_SELECT = f"SELECT {_COLUMNS} FROM hosted_work AS w"
_SAVE = f"""{insert_into("hosted_work", ("repo_id", *_STORED))} ON CONFLICT DO UPDATE
            SET {", ".join(f"{name} = excluded.{name}" for name in _STORED[2:])} RETURNING id"""
_ON_FILE = f"""SELECT {_COLUMNS} FROM hosted_files AS f CROSS JOIN hosted_work AS w
               WHERE f.repo_id = ? AND path_key = ? AND w.id = work_id AND expires_ts > ?
               ORDER BY work_id DESC"""
_NEAR_FILE = f"""
    SELECT {_COLUMNS} FROM json_each(?2) CROSS JOIN hosted_scopes AS s CROSS JOIN hosted_work AS w
    WHERE s.repo_id = ?1 AND folder_key = value AND ?3 GLOB outline
        AND w.id = work_id AND expires_ts > ?4"""


def save(db: Db, repo_id: int, work: Work) -> Work:
    return by_id(db, value(db, _SAVE, repo_id, *work[: len(_STORED)]))


def remove(db: Db, work_id: int) -> None:
    run(db, "DELETE FROM hosted_work WHERE id = ?", work_id)


def by_id(db: Db, work_id: int) -> Work:
    return rows(Work, db, f"{_SELECT} WHERE id = ?", work_id)[0]


def by_name(db: Db, repo_id: int, kind: HostedKind, name: str) -> Work | None:
    sql = f"{_SELECT} WHERE repo_id = ? AND kind = ? AND name = ?"
    return first(Work, db, sql, repo_id, kind, name)


def at_heads(db: Db, repo_id: int, stream: str, heads: Iterable[str]) -> list[Work]:
    sql = f"""{_SELECT} INDEXED BY hosted_work_by_head
              WHERE repo_id = ? AND head IN (SELECT value FROM json_each(?)) AND stream = ?"""
    return rows(Work, db, sql, repo_id, json_list(heads), stream)


def streams_awaited(db: Db, repo_id: int) -> list[str]:
    sql = """SELECT DISTINCT stream FROM hosted_work
             WHERE repo_id = ? AND kind IN ('proposal', 'workspace')"""
    return column(db, sql, repo_id)


def streams_at(db: Db, repo_id: int, head: str) -> set[str]:
    """The hosted branches that end there."""
    return set(column(db, "SELECT name FROM streams WHERE repo_id = ? AND head = ?", repo_id, head))


def current(db: Db, repo_id: int, now: int) -> list[Work]:
    """Newest first."""
    sql = f"{_SELECT} WHERE repo_id = ? AND expires_ts > ? ORDER BY last_ts DESC, id DESC"
    return rows(Work, db, sql, repo_id, now)


def leased_tasks(db: Db, repo_id: int, identity: str, now: int) -> set[str]:
    sql = """SELECT task FROM hosted_work INDEXED BY hosted_work_by_identity
             WHERE repo_id = ? AND identity = ? AND kind = 'lease' AND task > ''
                 AND expires_ts > ?"""
    return set(column(db, sql, repo_id, identity, now))


def set_scope(db: Db, repo_id: int, work_id: int, folder_keys: set[str], outline: str) -> None:
    sql = "INSERT INTO hosted_scopes VALUES (?, ?, ?, ?)"
    db.executemany(sql, [(repo_id, key, work_id, outline) for key in folder_keys])


def set_files(db: Db, repo_id: int, work_id: int, files: Mapping[str, File]) -> None:
    """By path key. Writes only what differs, since an edit changes few of a workspace's files."""
    stored = {file.path_key: file[2:] for file in files_of(db, work_id)}
    remove_files(db, repo_id, work_id, stored.keys() - files.keys())
    db.executemany(
        "INSERT OR REPLACE INTO hosted_files VALUES (?, ?, ?, ?, ?)",
        [(repo_id, key, work_id, *file) for key, file in files.items() if stored.get(key) != file],
    )


def remove_files(db: Db, repo_id: int, work_id: int, path_keys: Iterable[str]) -> None:
    sql = "DELETE FROM hosted_files WHERE repo_id = ? AND path_key = ? AND work_id = ?"
    db.executemany(sql, [(repo_id, key, work_id) for key in path_keys])


def files_of(db: Db, work_id: int, limit: int = -1) -> list[WorkFile]:
    sql = f"SELECT {', '.join(WorkFile._fields)} FROM hosted_files WHERE work_id = ? LIMIT ?"
    return rows(WorkFile, db, sql, work_id, limit)


def files_among(db: Db, repo_id: int, path_keys: Iterable[str]) -> list[WorkFile]:
    sql = f"""SELECT {", ".join(WorkFile._fields)} FROM json_each(?) CROSS JOIN hosted_files
              WHERE repo_id = ? AND path_key = value"""
    return rows(WorkFile, db, sql, json_list(path_keys), repo_id)


def on_file(db: Db, repo_id: int, path_key: str, now: int) -> Iterator[Work]:
    """The latest begun first, and lazily, since every proposal may change one lock file."""
    return starmap(Work, db.execute(_ON_FILE, (repo_id, path_key, now)))


def leases_near(db: Db, repo_id: int, path_key: str, now: int) -> set[Work]:
    """Every held lease that covers the path, and perhaps a few that do not."""
    folders = json_list(["", *(f"{key}/" for key in with_ancestors(path_key))])
    return set(starmap(Work, db.execute(_NEAR_FILE, (repo_id, folders, path_key, now))))
