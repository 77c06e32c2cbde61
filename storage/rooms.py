"""Rooms, their keys, and each room's sequence of ids."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import first, rows, run, value


class Room(NamedTuple):
    id: int
    ref: str
    label: str
    repo: str | None
    created_by: str
    created_ts: int
    default_branch: str | None
    retention_days: int | None
    reconcile_mode: str
    stream_diffs: int
    branch_memory: int
    strict: int
    token_mode: str
    sign_in_required: int
    deleted_ts: int | None
    last_id: int
    forgotten_id: int


class RoomKey(NamedTuple):
    id: int
    expires_ts: int | None
    room: Room


_COLUMNS = ", ".join(f"rooms.{name}" for name in Room._fields)


def create(db: Db, ref: str, label: str, repo: str | None, created_by: str, now: int) -> Room:
    sql = f"""INSERT INTO rooms (ref, label, repo, created_by, created_ts)
              VALUES (?, ?, ?, ?, ?) RETURNING {_COLUMNS}"""
    return rows(Room, db, sql, ref, label, repo, created_by, now)[0]


def by_id(db: Db, room_id: int) -> Room:
    return rows(Room, db, f"SELECT {_COLUMNS} FROM rooms WHERE id = ?", room_id)[0]


def by_ref(db: Db, ref: str) -> Room | None:
    return first(Room, db, f"SELECT {_COLUMNS} FROM rooms WHERE ref = ?", ref)


def by_repo(db: Db, repo: str) -> Room | None:
    return first(
        Room, db, f"SELECT {_COLUMNS} FROM rooms WHERE repo = ? AND deleted_ts IS NULL", repo
    )


def every(db: Db, *, with_deleted: bool = False) -> list[Room]:
    sql = f"SELECT {_COLUMNS} FROM rooms WHERE ? OR deleted_ts IS NULL ORDER BY id"
    return rows(Room, db, sql, with_deleted)


def update(db: Db, room_id: int, **changes: object) -> Room:
    """The names in `changes` are fields of `Room`, never a caller's text."""
    for name, changed in changes.items():
        run(db, f"UPDATE rooms SET {name} = ? WHERE id = ?", changed, room_id)
    return by_id(db, room_id)


def add_key(db: Db, room_id: int, key_hash: bytes, now: int) -> None:
    sql = "INSERT INTO room_keys (room_id, hash, created_ts) VALUES (?, ?, ?)"
    run(db, sql, room_id, key_hash, now)


def by_key(db: Db, key_hash: bytes) -> RoomKey | None:
    sql = f"""SELECT room_keys.id, expires_ts, {_COLUMNS}
              FROM room_keys JOIN rooms ON rooms.id = room_id WHERE hash = ?"""
    found = value(db, sql, key_hash)
    return RoomKey(found[0], found[1], Room._make(found[2:])) if found else None


def expire_keys(db: Db, room_id: int, at: int, *, current_too: bool) -> int:
    """Brings the end of the room's old keys forward to `at`. Returns how many that changed."""
    sql = """UPDATE room_keys SET expires_ts = ?2
             WHERE room_id = ?1 AND (expires_ts > ?2 OR (?3 AND expires_ts IS NULL))"""
    return run(db, sql, room_id, at, current_too)


def next_id(db: Db, room_id: int) -> int:
    sql = "UPDATE rooms SET last_id = last_id + 1 WHERE id = ? RETURNING last_id"
    return int(value(db, sql, room_id))
