"""Runs room operations against the database, and the rooms' background work."""

from functools import partial
from itertools import islice

import trio

from config.settings import RoomSettings
from edge.access.admission import Naming
from edge.access.room_door import refuse_if_deleted
from edge.common.times import DAY, SECOND
from edge.core.clock import NEVER, Clock
from edge.rooms.claims import lapse_overdue
from edge.rooms.live import LiveRooms
from edge.rooms.visit import Change, Visit, retention_days
from storage import claims, idempotency, retention, rooms
from storage.database import Database, Db
from storage.rooms import Room
from storage.writer import StorageUnavailable, Transaction

_AS_SENT = Naming()
_FULL_DISK_RETRY_SECONDS = 5


class Rooms:
    def __init__(
        self, database: Database, settings: RoomSettings, clock: Clock, nursery: trio.Nursery
    ) -> None:
        self._database = database
        self._settings = settings
        self._clock = clock
        self.live = LiveRooms(nursery, self._expire_claims)
        for room_id in claims.rooms_with_live_claims(database.inline):
            self.live.watch_claims(room_id)

    def visit(self, db: Db, room: Room, naming: Naming = _AS_SENT) -> Visit:
        return Visit(db, room, self._clock(), self._settings, self.live, naming)

    def change(self, txn: Transaction, room_id: int, naming: Naming = _AS_SENT) -> Change:
        room = rooms.by_id(txn.db, room_id)  # it may have changed while the write waited
        refuse_if_deleted(room)
        return self.change_to(txn, room, naming)

    def change_to(self, txn: Transaction, room: Room, naming: Naming = _AS_SENT) -> Change:
        """For a room that was read in this transaction."""
        return Change(txn.db, room, txn.now, self._settings, self.live, naming, txn)

    async def apply_retention(self) -> None:
        for room in await self._database.read(partial(rooms.every, with_deleted=True)):
            cutoff = self._clock() - retention_days(room, self._settings) * DAY
            await self._delete_before(room, NEVER if room.deleted_ts else cutoff)

    async def purge_events(self, room: Room) -> int:
        """Deletes all that the room has recorded but its live claims. Returns how many events."""
        count = await self._delete_before(room, self._clock() + 1)
        await self._database.write_batches(lambda db, n: idempotency.delete_scope(db, room.ref, n))
        self.live.forget_diffs(room.id)
        await self._database.writer.empty_wal()
        return count

    async def purge_prompts(self, room: Room) -> int:
        """Blanks every task hint. Returns how many events had one."""
        counts = {
            table: await self._blank_hints(room, table) for table in retention.TABLES_WITH_HINTS
        }
        await self._database.writer.empty_wal()
        return counts["events"]

    async def _blank_hints(self, room: Room, table: str) -> int:
        rowids = iter(
            await self._database.read(lambda db: retention.rows_with_hints(db, table, room.id))
        )
        return await self._database.write_batches(
            lambda db, limit: retention.blank_hints(db, table, room.id, list(islice(rowids, limit)))
        )

    async def _delete_before(self, room: Room, cutoff: int) -> int:
        counts = {
            table: await self._database.write_batches(
                partial(retention.delete_batch, table, room.id, cutoff)
            )
            for table in retention.TABLES
        }
        return counts["events"]

    async def _expire_claims(self, room_id: int) -> float | None:
        db = self._database.inline
        while (due := claims.next_expiry(db, room_id)) is not None:
            if (wait := due - self._clock()) > 0:
                return wait / SECOND
            try:
                await self._database.write(lambda txn: lapse_overdue(self.change(txn, room_id)))
            except StorageUnavailable:
                return _FULL_DISK_RETRY_SECONDS  # reads already leave overdue claims out
        return None
