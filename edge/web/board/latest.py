"""A room's frames as rows of the board's "Latest" list, for its first drawing and its stream."""

from typing import Any

import orjson

from edge.core.frames import KEEPALIVE, Frame
from edge.rooms.answers import Diff
from edge.rooms.replay import stream_source
from edge.rooms.visit import Visit
from edge.web.templating import TEMPLATES

ROWS = 30


def rows(visit: Visit, diffs: list[Diff]) -> list[str]:
    """Newest first."""
    room = visit.room
    start = max(room.last_id - ROWS, room.forgotten_id)
    frames = stream_source(visit.db, room, start).replay(start)
    diff_of = {diff["event_id"]: diff for diff in diffs}
    return [
        _row({"diff": diff_of.get(frame.id or 0), **orjson.loads(frame.json)})
        for frame in reversed(frames)
    ]


def as_sse(frame: Frame) -> bytes:
    """The feed calls this once for a frame, however many boards are open."""
    if frame is KEEPALIVE:
        return sse(type="keepalive")  # a script cannot see a comment
    fields = orjson.loads(frame.json)
    if frame.id is None:
        return sse(**fields)
    return sse(type="change", row=_row({"diff": None, **fields}))


def sse(**fields: object) -> bytes:
    return b"data: %s\n\n" % orjson.dumps(fields)


def _row(frame: dict[str, Any]) -> Any:
    """Empty for a frame that is not worth a row."""
    macros: Any = TEMPLATES.get_template("room/latest.html").module
    return macros.row(frame).strip()
