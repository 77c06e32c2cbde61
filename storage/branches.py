"""Branch memory: one record for each developer, branch and file."""

from collections.abc import Iterable
from typing import NamedTuple

from storage.database import Db
from storage.sql import column, json_list, rows, run, value
from storage.touches import COMMIT_COVERS_MS, Touch


class BranchFile(NamedTuple):
    branch_id: int
    developer_key: str
    branch: str
    path_key: str
    developer: str
    file_path: str
    last_ts: int
    event_id: int
    checkout_id: str | None
    task_hint: str | None
    change_summary: str | None
    commit_sha: str | None
    commit_ts: int
    worktree_ts: int

    @property
    def changed_since_commit(self) -> bool:
        return self.commit_sha is not None and self.last_ts > self.commit_ts + COMMIT_COVERS_MS

    @property
    def uncommitted(self) -> bool:
        return self.worktree_ts > self.commit_ts + COMMIT_COVERS_MS


_OPEN = f"""
    SELECT branch_id, developer_key, name, {", ".join(f"f.{n}" for n in BranchFile._fields[3:])}
    FROM branch_files AS f CROSS JOIN branches ON branches.id = branch_id
    WHERE settled_ts IS NULL AND f.last_ts >= ?"""
_NEWEST_FIRST = "ORDER BY f.last_ts DESC, event_id DESC"

_NOTE_BRANCH = """
    INSERT INTO branches (room_id, developer_key, name, last_ts) VALUES (?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET last_ts = max(last_ts, excluded.last_ts), may_be_open = 1
    RETURNING id"""
_NEWER = "excluded.last_ts >= last_ts"
_NOTE_FILE = f"""
    INSERT INTO branch_files (room_id, branch_id, {", ".join(BranchFile._fields[3:])})
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET
        last_ts = max(last_ts, excluded.last_ts),
        event_id = iif({_NEWER}, excluded.event_id, event_id),
        checkout_id = iif({_NEWER}, coalesce(excluded.checkout_id, checkout_id), checkout_id),
        task_hint = iif({_NEWER}, coalesce(excluded.task_hint, task_hint), task_hint),
        change_summary = iif({_NEWER}, excluded.change_summary, change_summary),
        commit_sha = iif(excluded.commit_ts >= commit_ts, excluded.commit_sha, commit_sha),
        commit_ts = max(commit_ts, excluded.commit_ts),
        worktree_ts = max(worktree_ts, excluded.worktree_ts),
        settled_ts = iif(excluded.last_ts >= settled_ts, NULL, settled_ts)"""


def note(db: Db, room_id: int, touch: Touch) -> None:
    branch_id = value(db, _NOTE_BRANCH, room_id, touch.developer_key, touch.branch, touch.ts)
    run(
        db,
        _NOTE_FILE,
        *(room_id, branch_id, touch.path_key, touch.developer, touch.file_path),
        *(touch.ts, touch.event_id, touch.checkout_id or None),
        *(touch.task_hint, touch.change_summary, touch.commit_sha),
        touch.ts if touch.commit_sha else 0,
        touch.ts if touch.origin == "worktree" else 0,
    )


def open_on_path(db: Db, room_id: int, since: int, path_key: str) -> list[BranchFile]:
    """Newest first."""
    found = rows(
        BranchFile, db, f"{_OPEN} AND f.room_id = ? AND path_key = ?", since, room_id, path_key
    )
    return sorted(found, key=lambda file: (-file.last_ts, -file.event_id))


def open_on_paths(db: Db, room_id: int, since: int, path_keys: Iterable[str]) -> list[BranchFile]:
    sql = f"{_OPEN} AND f.room_id = ? AND path_key IN (SELECT value FROM json_each(?))"
    return rows(BranchFile, db, sql, since, room_id, json_list(path_keys))


def open_on_branch(db: Db, since: int, branch_id: int, limit: int = -1) -> list[BranchFile]:
    sql = f"{_OPEN} AND branch_id = ? {_NEWEST_FIRST} LIMIT ?"
    return rows(BranchFile, db, sql, since, branch_id, limit)


def open_commits(db: Db, since: int, branch_id: int, limit: int) -> list[str]:
    """The commits that the branch's open files end at, newest first."""
    sql = """SELECT commit_sha FROM branch_files
             WHERE branch_id = ? AND settled_ts IS NULL AND last_ts >= ? AND commit_sha IS NOT NULL
             GROUP BY commit_sha ORDER BY max(commit_ts) DESC, max(event_id) DESC LIMIT ?"""
    return column(db, sql, branch_id, since, limit)


def open_at_commits(db: Db, room_id: int, since: int, shas: Iterable[str]) -> list[BranchFile]:
    """Work whose newest commit is one of these, compared on seven digits."""
    sql = f"""{_OPEN} AND f.room_id = ? AND commit_sha IS NOT NULL
              AND substr(commit_sha, 1, 7) IN (SELECT substr(value, 1, 7) FROM json_each(?))"""
    return rows(BranchFile, db, sql, since, room_id, json_list(shas))


def named(db: Db, room_id: int, developer_keys: Iterable[str], name: str) -> list[int]:
    """Ids of the branches of this name on which these developers have edited."""
    sql = """SELECT branches.id FROM json_each(?) CROSS JOIN branches
             WHERE room_id = ? AND developer_key = value AND name = ?"""
    return column(db, sql, json_list(developer_keys), room_id, name)


def open_of(db: Db, room_id: int, developer_keys: Iterable[str]) -> list[tuple[int, str]]:
    """The id and name of each of their branches that may have open work, newest first."""
    sql = """SELECT id, name FROM branches INDEXED BY open_branches_by_developer
             WHERE room_id = ? AND developer_key IN (SELECT value FROM json_each(?)) AND may_be_open
             ORDER BY last_ts DESC"""
    return list(db.execute(sql, (room_id, json_list(developer_keys))))


def newest_open(db: Db, room_id: int, since: int, but: Iterable[str], limit: int) -> list[int]:
    """Ids of the branches with open work, leaving out those of the developer keys in `but`."""
    sql = """SELECT id FROM branches
             WHERE room_id = ?1 AND last_ts >= ?2 AND may_be_open
                 AND developer_key NOT IN (SELECT value FROM json_each(?3))
                 AND EXISTS (SELECT 1 FROM branch_files
                             WHERE branch_id = id AND settled_ts IS NULL AND last_ts >= ?2)
             ORDER BY last_ts DESC LIMIT ?4"""
    return column(db, sql, room_id, since, json_list(but), limit)


def settle(db: Db, files: list[BranchFile], now: int) -> None:
    sql = "UPDATE branch_files SET settled_ts = ? WHERE branch_id = ? AND path_key = ?"
    db.executemany(sql, [(now, file.branch_id, file.path_key) for file in files])
    sql = """UPDATE branches SET may_be_open = EXISTS (
                 SELECT 1 FROM branch_files WHERE branch_id = id AND settled_ts IS NULL)
             WHERE id IN (SELECT value FROM json_each(?))"""
    run(db, sql, json_list({file.branch_id for file in files}))


def settle_everyones(db: Db, room_id: int, branch: str, now: int) -> None:
    sql = """UPDATE branch_files SET settled_ts = ? WHERE settled_ts IS NULL
             AND branch_id IN (SELECT id FROM branches WHERE room_id = ? AND name = ?)"""
    run(db, sql, now, room_id, branch)
