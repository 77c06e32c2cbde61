"""The folder in which a backup is written and tried, and clearing up after one that was killed."""

import fcntl
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _LOCK = ".signalbox-backup-", "held"
# For one that has no lock to go by. It is longer than the backup unit may run.
_ABANDONED_AFTER_SECONDS = 12 * 3600


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A killed backup's may be twice a backup's size, so it goes before the next needs the room."""
    for other in list(folder.glob(f"{_PREFIX}*")):
        with suppress(OSError):  # it is in use, another user's, or gone already
            _remove_if_abandoned(other)
    # Once the lock is let go, another backup may be removing this too.
    with (
        tempfile.TemporaryDirectory(None, _PREFIX, folder, ignore_cleanup_errors=True) as scratch,
        Path(scratch, f"{_LOCK}.new").open("wb") as lock,
    ):
        with suppress(OSError):  # some shares have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(Path(scratch, _LOCK))  # so that it is never seen unheld
        yield Path(scratch)


def _remove_if_abandoned(scratch: Path) -> None:
    try:
        with (scratch / _LOCK).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except FileNotFoundError:
        if scratch.lstat().st_mtime > time.time() - _ABANDONED_AFTER_SECONDS:
            return
    shutil.rmtree(scratch)
