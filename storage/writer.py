"""The one writer. It commits whatever is waiting as one transaction, then publishes and answers."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar, cast

import apsw
import trio

T = TypeVar("T")
log = logging.getLogger("signalbox.storage")

# A larger batch shares one fsync more widely, and makes its first write wait longer.
_BATCH = 256
# Past this many waiting writes the disk has stalled, and refusing beats using up memory.
_QUEUE = 10_000
# WAL pages (4 KiB) at which to checkpoint, and at which to wait for readers so that it restarts.
_CHECKPOINT_PAGES = 2_000
_RESTART_PAGES = 8_000

# Trouble that can pass, such as a full disk. Any other SQLite error on commit ends the writer.
DISK_ERRORS = (apsw.FullError, apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError, apsw.BusyError)


class StorageUnavailable(Exception):
    """The write was not made, and may succeed later."""


class Transaction:
    """What a write function is given. It runs on the writer's thread, so it must not use Trio."""

    def __init__(self, db: apsw.Connection, now: int) -> None:
        self.db = db
        self.now = now
        self.effects: list[Callable[[], object]] = []

    def after_commit(self, effect: Callable[[], object]) -> None:
        """Runs `effect` in the writer's task once this write is on disk, and never otherwise."""
        self.effects.append(effect)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A part of the write that, if it raises, leaves neither rows nor effects."""
        effects_before = len(self.effects)
        self.db.execute("SAVEPOINT part")
        try:
            yield
        except DISK_ERRORS:
            raise  # SQLite may have ended the whole transaction
        except Exception:
            self.db.execute("ROLLBACK TO part; RELEASE part")
            del self.effects[effects_before:]
            raise
        self.db.execute("RELEASE part")


@dataclass
class _Job:
    write: Callable[[Transaction], Any]
    done: trio.Event = field(default_factory=trio.Event)
    result: Any = None
    error: Exception | None = None
    effects: list[Callable[[], object]] = field(default_factory=list)


class Writer:
    def __init__(self, db: "apsw.AsyncConnection", clock: Callable[[], int]) -> None:
        self._async_db = db
        # On the connection's own thread it behaves as an ordinary, blocking one.
        self._db = cast(apsw.Connection, db)
        self._clock = clock
        self._submit, self._waiting = trio.open_memory_channel[_Job](_QUEUE)
        self._wal_pages = 0
        self.batches = self.failed_batches = self.writes = 0
        self.busy_seconds = 0.0

    @property
    def waiting(self) -> int:
        return self._submit.statistics().current_buffer_used

    async def write(self, write: Callable[[Transaction], T]) -> T:
        """Returns once the write is on disk. Cancelling the caller does not withdraw it."""
        job = _Job(write)
        try:
            self._submit.send_nowait(job)
        except trio.WouldBlock:
            raise StorageUnavailable("too many writes are waiting for the disk") from None
        await job.done.wait()
        if job.error:
            raise job.error
        return cast(T, job.result)

    def write_later(self, write: Callable[[Transaction], object]) -> None:
        """For bookkeeping that nobody waits for, and that may be lost."""
        with suppress(trio.WouldBlock):
            self._submit.send_nowait(_Job(write))

    async def take_a_turn(self) -> None:
        """Returns once the writer has got through all that waits now, even by refusing it."""
        job = _Job(lambda _txn: None)
        await self._submit.send(job)
        await job.done.wait()

    async def empty_wal(self) -> None:
        """Leaves no earlier version of any row in the WAL file."""
        await self._on_thread(self._checkpoint, apsw.SQLITE_CHECKPOINT_TRUNCATE)

    async def run(self) -> NoReturn:
        await self._on_thread(self._db.set_wal_hook, self._note_wal_size)
        while True:
            batch = [await self._waiting.receive()]
            with suppress(trio.WouldBlock):
                while len(batch) < _BATCH:
                    batch.append(self._waiting.receive_nowait())
            await self._settle(batch)
            if self._wal_pages >= _CHECKPOINT_PAGES:
                # Overlapping readers can keep a passive checkpoint from ever reaching the end.
                overdue = self._wal_pages >= _RESTART_PAGES
                mode = apsw.SQLITE_CHECKPOINT_RESTART if overdue else apsw.SQLITE_CHECKPOINT_PASSIVE
                await self._on_thread(self._checkpoint, mode)

    async def _on_thread(self, work: Callable[..., object], *arguments: object) -> None:
        # A shutdown waits, so that no batch is left unpublished and no busy connection is closed.
        started = time.perf_counter()
        try:
            with trio.CancelScope(shield=True):
                await self._async_db.async_run(work, *arguments)
        finally:
            self.busy_seconds += time.perf_counter() - started

    async def _settle(self, batch: list[_Job]) -> None:
        self.batches += 1
        self.writes += len(batch)
        try:
            await self._on_thread(self._commit, batch, self._clock())
        except DISK_ERRORS as error:
            self.failed_batches += 1
            log.error("the database cannot be written: %s", error)
            for job in batch:
                job.error = StorageUnavailable(f"the database cannot be written: {error}")
                job.effects = []
        for job in batch:
            for effect in job.effects:
                effect()
            job.done.set()

    def _commit(self, batch: list[_Job], now: int) -> None:
        self._db.execute("BEGIN IMMEDIATE")
        try:
            for job in batch:
                self._apply(job, Transaction(self._db, now))
            self._db.execute("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")

    def _apply(self, job: _Job, txn: Transaction) -> None:
        self._db.execute("SAVEPOINT job")
        try:
            job.result = job.write(txn)
            job.effects = txn.effects
        except (*DISK_ERRORS, apsw.CorruptError):
            raise
        except Exception as error:
            job.error = error
            self._db.execute("ROLLBACK TO job")
        self._db.execute("RELEASE job")

    def _note_wal_size(self, _db: apsw.Connection, _name: str, pages: int) -> int:
        self._wal_pages = pages
        return apsw.SQLITE_OK

    def _checkpoint(self, mode: int) -> None:
        with suppress(*DISK_ERRORS):  # the data is safe in the WAL; the next commit tries again
            self._db.wal_checkpoint(mode=mode)
