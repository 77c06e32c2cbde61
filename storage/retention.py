"""Deletes a room's old rows, or blanks their hints, a bounded batch at a time."""

from storage.database import Db
from storage.sql import column, json_list, run

# For each table, the rows of room ?1 that are older than ?2. Branches go after their files.
_EXPIRED = {
    "touches": "room_id = ?1 AND ts < ?2",
    "sessions": "room_id = ?1 AND seen_ts < ?2",
    "claims": "room_id = ?1 AND ended_ts < ?2",
    "resolutions": "room_id = ?1 AND ts < ?2",
    "landing_notices": "room_id = ?1 AND ts < ?2",
    "aliases": "room_id = ?1 AND used_ts < ?2",
    "branch_files": "branch_id IN (SELECT id FROM branches WHERE room_id = ?1) AND last_ts < ?2",
    "branches": """room_id = ?1 AND last_ts < ?2
                   AND NOT EXISTS (SELECT 1 FROM branch_files WHERE branch_id = branches.id)""",
}
TABLES = ("events", "frames", *_EXPIRED)

_HINTS = {
    "events": "task_hint",
    "touches": "task_hint",
    "sessions": "prompt",
    "branch_files": "task_hint",
}
TABLES_WITH_HINTS = tuple(_HINTS)


def delete_batch(table: str, room_id: int, cutoff: int, db: Db, limit: int) -> int:
    """Returns how many rows went. Fewer than `limit` means that none are left."""
    if table not in _EXPIRED:
        return _delete_from_log(db, table, room_id, cutoff, limit)
    sql = f"""DELETE FROM {table} WHERE rowid IN (
                  SELECT rowid FROM {table} WHERE {_EXPIRED[table]} LIMIT ?3)"""
    return run(db, sql, room_id, cutoff, limit)


def rows_with_hints(db: Db, table: str, room_id: int) -> list[int]:
    sql = f"SELECT rowid FROM {table} WHERE room_id = ? AND {_HINTS[table]} IS NOT NULL"
    return column(db, sql, room_id)


def blank_hints(db: Db, table: str, room_id: int, rowids: list[int]) -> int:
    """Returns how many rows it was given, whether or not retention has taken some meanwhile."""
    sql = f"""UPDATE {table} SET {_HINTS[table]} = NULL
              WHERE +room_id = ? AND rowid IN (SELECT value FROM json_each(?))"""
    run(db, sql, room_id, json_list(rowids))
    return len(rowids)


def _delete_from_log(db: Db, table: str, room_id: int, cutoff: int, limit: int) -> int:
    # Ids rise with arrival, so the oldest rows are found without an index on arrival.
    sql = f"""DELETE FROM {table} WHERE arrived_ts < ?2 AND rowid IN (
                  SELECT rowid FROM {table} WHERE room_id = ?1 ORDER BY id LIMIT ?3)
              RETURNING id"""
    if deleted := column(db, sql, room_id, cutoff, limit):
        sql = "UPDATE rooms SET forgotten_id = max(forgotten_id, ?) WHERE id = ?"
        run(db, sql, max(deleted), room_id)
    return len(deleted)
