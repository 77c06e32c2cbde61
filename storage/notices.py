"""Landings that a developer has yet to hear of, on files that they have also changed."""

from collections.abc import Iterable
from typing import NamedTuple

from edge.common.shapes import PlaceKind
from storage.database import Db
from storage.sql import insert_into, json_list, rows, run


class Place(NamedTuple):
    """Where a developer's own change is."""

    developer_key: str
    kind: PlaceKind
    name: str


class Notice(NamedTuple):
    developer_key: str
    place_kind: PlaceKind
    place: str
    path_key: str
    file_path: str
    ts: int
    proposal: str
    identity: str
    task: str
    title: str
    stream: str
    changeset: str
    told_elsewhere: int = 0


_PLACE = "(room_id, developer_key, place_kind, place) = (?, ?, ?, ?)"
_ADD = insert_into("landing_notices", ("room_id", *Notice._fields)).replace("INSERT", "REPLACE")
_WAITING = f"""SELECT {", ".join(Notice._fields)} FROM json_each(?) CROSS JOIN landing_notices
               WHERE room_id = ? AND developer_key = value AND ts >= ?"""


def add(db: Db, room_id: int, notices: Iterable[Notice]) -> None:
    db.executemany(_ADD, [(room_id, *notice) for notice in notices])


def waiting(db: Db, room_id: int, developer_keys: Iterable[str], since: int) -> list[Notice]:
    return rows(Notice, db, _WAITING, json_list(developer_keys), room_id, since)


def mark_told_elsewhere(db: Db, room_id: int, place: Place) -> None:
    run(db, f"UPDATE landing_notices SET told_elsewhere = 1 WHERE {_PLACE}", room_id, *place)


def remove(db: Db, room_id: int, place: Place) -> None:
    run(db, f"DELETE FROM landing_notices WHERE {_PLACE}", room_id, *place)


def remove_files(db: Db, room_id: int, files: Iterable[tuple[Place, str]]) -> None:
    """Each is a place and a path key."""
    sql = f"DELETE FROM landing_notices WHERE {_PLACE} AND path_key = ?"
    db.executemany(sql, [(room_id, *place, path_key) for place, path_key in files])
