"""The database's connections: one writer, one reader for the event loop, and a few for threads."""

import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import TypeAlias, TypeVar, cast

import apsw
import trio

from storage.folder import FolderError
from storage.schema import migrate, refuse_unknown_format
from storage.writer import Writer

T = TypeVar("T")

# Code outside `storage` passes connections along, and leaves the SQL to this package.
Db: TypeAlias = apsw.Connection

# Under the GIL more threads add no speed. Three keep one long read from delaying the rest.
_READ_THREADS = 3
# Housekeeping takes this many rows in each write, so that requests get their turn in between.
BATCH_ROWS = 200
# The system caches the file too, so four times this saves only 3% of a write's work.
_WRITER_CACHE_KIB = 4000
_STATEMENT_CACHE = 256
_BUSY_TIMEOUT_MS = 2000


class Database:
    def __init__(self, writer: Writer, inline: Db, pool: list[Db]) -> None:
        self.writer = writer
        self.write = writer.write
        # For the event loop alone, and only for reads that an index bounds.
        self.inline = inline
        self._pool = pool
        self._threads = trio.CapacityLimiter(len(pool))

    async def write_batches(self, delete: Callable[[Db, int], int]) -> int:
        """Repeats `delete(db, limit)` until it takes less than a batch. Returns the total."""
        total, deleted = 0, BATCH_ROWS
        while deleted == BATCH_ROWS:
            deleted = await self.write(lambda txn: delete(txn.db, BATCH_ROWS))
            total += deleted
        return total

    def read_inline(self, read: Callable[[Db], T]) -> T:
        """Runs a bounded read of several statements at once, against one snapshot."""
        return _in_snapshot(self.inline, read)

    async def read(self, read: Callable[[Db], T]) -> T:
        """Runs a read of unbounded size on a thread, against one snapshot."""
        return await trio.to_thread.run_sync(self._read_pooled, read, limiter=self._threads)

    def _read_pooled(self, read: Callable[[Db], T]) -> T:
        db = self._pool.pop()
        try:
            return _in_snapshot(db, read)
        finally:
            self._pool.append(db)


def _in_snapshot(db: Db, read: Callable[[Db], T]) -> T:
    with db:
        result = read(db)
    return result  # noqa: RET504 (to mypy, the block might swallow an error and fall through)


@asynccontextmanager
async def open_database(path: Path, clock: Callable[[], int]) -> AsyncIterator[Database]:
    """Opens and migrates it. The caller runs `writer.run`."""
    with ExitStack() as connections:
        try:
            refuse_unknown_format(path)
            # SQLite gives its WAL files the database's mode.
            await trio.Path(path).touch(mode=0o600)
            db = await apsw.Connection.as_async(str(path), statementcachesize=_STATEMENT_CACHE)
            connections.callback(db.close)
            await db.async_run(_prepare_for_writing, cast(Db, db))
            inline, *pool = [
                connections.enter_context(closing(_open_reader(path)))
                for _ in range(1 + _READ_THREADS)
            ]
        except (apsw.Error, OSError) as error:
            # SQLite calls it an I/O error when there is no room for its shared memory.
            is_full = shutil.disk_usage(path.parent).free < 2**20
            cause = f"{error}. Its disk is full" if is_full else error
            raise FolderError(f"cannot open {path}: {cause}") from error
        yield Database(Writer(db, clock), inline, pool)


def _configure(db: Db) -> None:
    db.set_busy_timeout(_BUSY_TIMEOUT_MS)
    db.pragma("temp_store", "memory")  # so that reads go on when the disk is full
    # Otherwise SQLite plans a statement again whenever the value of a range's bound changes.
    db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)


def _prepare_for_writing(db: Db) -> None:
    _configure(db)
    db.pragma("journal_mode", "wal")
    db.pragma("synchronous", "full")
    db.pragma("foreign_keys", True)
    db.pragma("secure_delete", True)  # so that a purge leaves nothing in free pages
    db.pragma("journal_size_limit", 16 * 2**20)
    db.pragma("cache_size", -_WRITER_CACHE_KIB)
    migrate(db)


def _open_reader(path: Path) -> Db:
    db = apsw.Connection(
        str(path), flags=apsw.SQLITE_OPEN_READONLY, statementcachesize=_STATEMENT_CACHE
    )
    _configure(db)
    return db
