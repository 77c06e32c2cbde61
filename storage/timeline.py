"""How much each developer edited, and when."""

from typing import NamedTuple

from storage.database import Db
from storage.sql import rows


class Edits(NamedTuple):
    developer: str
    step: int
    edits: int


def edits_by_step(db: Db, room_id: int, since: int, step_ms: int) -> list[Edits]:
    """Steps count from 0 at `since`."""
    sql = """SELECT developer, (ts - ?2) / ?3, count(*) FROM events
             WHERE room_id = ?1 AND ts >= ?2 AND path_key IS NOT NULL GROUP BY 1, 2"""
    return rows(Edits, db, sql, room_id, since, step_ms)
