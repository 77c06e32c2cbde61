"""Who last edited each file, in which session and tree, and which symbols they changed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import orjson

from edge.common.paths import directory_of
from edge.common.times import HOUR
from storage.database import Db
from storage.sql import column, json_list, rows, run

Origin = Literal["agent", "commit", "worktree"]

# Git stamps a commit in whole seconds, so it holds edits made up to this long after its time.
COMMIT_COVERS_MS = 1000


class Touch(NamedTuple):
    path_key: str
    developer_key: str
    session_id: str
    branch: str  # '' if unknown, as is the checkout
    checkout_id: str
    ts: int
    event_id: int
    developer: str
    file_path: str
    origin: Origin
    task_hint: str | None
    change_summary: str | None
    prompt_id: str | None
    commit_sha: str | None


_COLUMNS = ", ".join(Touch._fields)
_REPLACED = ", ".join(f"{name} = excluded.{name}" for name in Touch._fields[5:])
_RECORD = f"""
    INSERT INTO touches (room_id, dir_key, {_COLUMNS})
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,
        -- A sighting of a dirty file has no hint of its own, and keeps the edit's.
        coalesce(?13, iif(?12 = 'worktree', (
            SELECT task_hint FROM touches INDEXED BY touches_by_path
            WHERE room_id = ?1 AND path_key = ?3 AND ts >= ?8 - {HOUR}
                AND developer_key = ?4 AND branch = ?6 AND origin != 'commit'
            ORDER BY ts DESC LIMIT 1), NULL)),
        ?14, ?15, coalesce(?16, (
        SELECT commit_sha FROM touches INDEXED BY touches_by_path
        WHERE room_id = ?1 AND path_key = ?3 AND ts >= ?8 - {COMMIT_COVERS_MS}
            AND developer_key = ?4 AND branch = ?6 AND origin = 'commit'
        ORDER BY ts DESC LIMIT 1)))
    ON CONFLICT DO UPDATE SET {_REPLACED} WHERE excluded.ts >= ts"""
_RECORD_SYMBOLS = """
    INSERT INTO touched_symbols (touch_id, name, room_id, ts)
    SELECT touches.id, value, ?1, ?7 FROM touches, json_each(?8)
    WHERE (room_id, path_key, developer_key, session_id, branch, checkout_id)
        = (?1, ?2, ?3, ?4, ?5, ?6)
    ON CONFLICT DO UPDATE SET ts = max(ts, excluded.ts)"""

_TOUCH = ", ".join(f"touches.{name}" for name in Touch._fields)
# SQLite takes a group's other columns from the row with the max(). The id orders a millisecond.
_NEWEST = "max(touches.ts * 1048576 + event_id % 1048576)"


def record(db: Db, room_id: int, touch: Touch, symbols: str | None) -> None:
    run(db, _RECORD, room_id, directory_of(touch.path_key), *touch)
    if symbols:
        run(db, _RECORD_SYMBOLS, room_id, *touch[:6], symbols)
    if touch.commit_sha:
        mark_committed(
            db,
            room_id,
            (touch.developer_key, touch.path_key, touch.branch),
            touch.commit_sha,
            touch.ts + COMMIT_COVERS_MS,
        )


def mark_committed(db: Db, room_id: int, work: tuple[str, str, str], sha: str, up_to: int) -> None:
    """`work` is a developer key, a path key and a branch."""
    sql = """UPDATE touches SET commit_sha = ?
             WHERE (room_id, developer_key, path_key, branch) = (?, ?, ?, ?) AND ts <= ?"""
    run(db, sql, sha, room_id, *work, up_to)


def near(db: Db, room_id: int, since: int, path_key: str, *, whole_directory: bool) -> list[Touch]:
    """Every session's edit to the file, or to its directory, newest first."""
    place = "dir_key" if whole_directory else "path_key"
    sql = f"""SELECT {_COLUMNS} FROM touches
              WHERE room_id = ? AND {place} = ? AND ts >= ? ORDER BY ts DESC"""
    key = directory_of(path_key) if whole_directory else path_key
    return rows(Touch, db, sql, room_id, key, since)


def on_paths(db: Db, room_id: int, since: int, path_keys: Iterable[str]) -> list[Touch]:
    sql = f"""SELECT {_TOUCH} FROM json_each(?) CROSS JOIN touches INDEXED BY touches_by_path
              WHERE room_id = ? AND path_key = value AND ts >= ?"""
    return rows(Touch, db, sql, json_list(path_keys), room_id, since)


def by_symbol(db: Db, room_id: int, since: int, names: Iterable[str]) -> list[tuple[str, Touch]]:
    """Each of the names, with each edit that changed it."""
    sql = f"""SELECT name, {_TOUCH} FROM json_each(?3)
                  CROSS JOIN touched_symbols AS symbol
                      ON symbol.room_id = ?1 AND name = value AND symbol.ts >= ?2
                  CROSS JOIN touches ON touches.id = touch_id"""
    found = db.execute(sql, (room_id, since, json_list(names)))
    return [(row[0], Touch._make(row[1:])) for row in found]


def recent(db: Db, room_id: int, since: int, limit: int) -> list[Touch]:
    """Newest first."""
    sql = f"""SELECT {_COLUMNS} FROM touches WHERE room_id = ? AND ts >= ?
              ORDER BY ts DESC, event_id DESC LIMIT ?"""
    return rows(Touch, db, sql, room_id, since, limit)


def newest_of_each(db: Db, room_id: int, since: int, files: int) -> list[Touch]:
    """For each developer, the newest edit to each of their latest few files, newest first."""
    sql = f"""
        WITH edits AS (
            SELECT id, developer_key, {_NEWEST} AS newest FROM touches INDEXED BY touches_by_time
            WHERE room_id = ? AND ts >= ? GROUP BY developer_key, path_key),
        ranked AS (
            SELECT id, newest,
                rank() OVER (PARTITION BY developer_key ORDER BY newest DESC) AS place
            FROM edits)
        SELECT {_TOUCH} FROM ranked CROSS JOIN touches USING (id)
        WHERE place <= ? ORDER BY newest DESC"""
    return rows(Touch, db, sql, room_id, since, files)


def contested_paths(db: Db, room_id: int, since: int) -> list[str]:
    """Keys of the files that two or more developers edited, the latest edited first."""
    sql = """SELECT path_key FROM touches INDEXED BY touches_by_time WHERE room_id = ? AND ts >= ?
             GROUP BY path_key HAVING min(developer_key) != max(developer_key)
             ORDER BY max(ts) DESC"""
    return column(db, sql, room_id, since)


def paths_edited_by(
    db: Db, room_id: int, since: int, developer_keys: Iterable[str] | None, session_id: str | None
) -> list[str]:
    """Path keys, the latest edited first. None stands for any developer, or any session."""
    sql = """SELECT path_key FROM touches INDEXED BY touches_by_time
             WHERE room_id = ?1 AND ts >= ?2 AND (?4 IS NULL OR session_id = ?4)
                 AND (?3 IS NULL OR developer_key IN (SELECT value FROM json_each(?3)))
             GROUP BY path_key ORDER BY max(ts) DESC"""
    return column(db, sql, room_id, since, developer_keys and json_list(developer_keys), session_id)


def editors(db: Db, room_id: int, since: int, path_key: str) -> list[Touch]:
    """Each developer's newest edit to the file, newest first."""
    sql = f"""SELECT {_TOUCH}, {_NEWEST} AS newest FROM touches
              WHERE room_id = ? AND path_key = ? AND ts >= ?
              GROUP BY developer_key ORDER BY newest DESC"""
    return [Touch._make(row[:-1]) for row in db.execute(sql, (room_id, path_key, since))]


def symbols_by_developer(db: Db, room_id: int, since: int, path_key: str) -> dict[str, list[str]]:
    sql = """SELECT developer_key, json_group_array(DISTINCT name)
             FROM touches INDEXED BY touches_by_path
                 CROSS JOIN touched_symbols AS symbol ON touch_id = touches.id
             WHERE touches.room_id = ?1 AND path_key = ?2 AND touches.ts >= ?3 AND symbol.ts >= ?3
             GROUP BY developer_key"""
    found = db.execute(sql, (room_id, path_key, since))
    return {developer_key: sorted(orjson.loads(names)) for developer_key, names in found}


def last_edit(
    db: Db, room_id: int, since: int, path_key: str, developer_keys: Iterable[str]
) -> tuple[int, int]:
    """The `(ts, id)` of these developers' newest edit to the file, or zeros."""
    sql = """SELECT ts, event_id FROM json_each(?1) CROSS JOIN touches INDEXED BY touches_by_path
             WHERE room_id = ?2 AND path_key = ?3 AND ts >= ?4 AND developer_key = value"""
    found = db.execute(sql, (json_list(developer_keys), room_id, path_key, since))
    return max(found, default=(0, 0))
