"""What a room operation is given: the room, the time, and a connection to read or write with."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from config.settings import RoomSettings
from edge.access.admission import Naming
from edge.common.times import DAY, MINUTE
from edge.core.errors import Code, Refusal
from edge.core.frames import Frame, make_frame
from edge.rooms.live import LiveRooms
from edge.rooms.naming import Names, Person
from storage import aliases, events, rooms
from storage.database import Db
from storage.events import StoredFrame
from storage.rooms import Room
from storage.writer import Transaction


class Created(NamedTuple):
    """Marks a write's answer as having made something new."""

    answer: Mapping[str, object]


def retention_days(room: Room, settings: RoomSettings) -> int:
    return room.retention_days or settings.retention_days


@dataclass(slots=True)
class Visit:
    db: Db
    room: Room
    now: int
    settings: RoomSettings
    live: LiveRooms
    naming: Naming

    @property
    def names(self) -> Names:
        since = self.now - retention_days(self.room, self.settings) * DAY
        return Names(self.db, self.room.id, since)

    def caller(self, sent: str | None) -> Person:
        """Who the request is from, by its credential and the `developer` that it sent."""
        if name := sent or self.naming.name:
            return self.names.caller(self.naming, name)
        raise Refusal(Code.invalid_request, "developer: field required.")

    def caller_if_known(self, sent: str | None) -> Person | None:
        return self.caller(sent) if sent or self.naming.name else None

    def window(self, minutes: int) -> tuple[int, int]:
        """A look-back, cut to what is retained: its length in minutes, and its start."""
        minutes = min(minutes, retention_days(self.room, self.settings) * DAY // MINUTE)
        return minutes, self.now - minutes * MINUTE

    @property
    def memory_days(self) -> int:
        """How long unmerged work is remembered; 0 if the room has turned that off."""
        days = min(self.settings.memory_days, retention_days(self.room, self.settings))
        return days if self.room.branch_memory else 0

    @property
    def memory_start(self) -> int:
        return self.now - self.memory_days * DAY if self.memory_days else self.now + 1


@dataclass(slots=True)
class Change(Visit):
    """A visit inside a write's transaction."""

    txn: Transaction

    def caller(self, sent: str | None) -> Person:
        names, login = self.names, self.naming.name
        if sent and login and (alias := names.alias_in(self.naming, sent)):
            aliases.note(self.db, self.room.id, alias, login, names.since, self.now)
        return Visit.caller(self, sent)

    def announce(self, frame_type: str, **fields: object) -> None:
        """Stores a frame, to be published when the write commits."""
        frame_id = rooms.next_id(self.db, self.room.id)
        frame = make_frame(frame_type, frame_id, **fields)
        events.add_frame(self.db, self.room.id, StoredFrame(frame_id, *frame[:2]), self.now)
        self.publish(frame)

    def publish(self, frame: Frame) -> None:
        self.txn.after_commit(lambda: self.live.publish(self.room.id, frame))
