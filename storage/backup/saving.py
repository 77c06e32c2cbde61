"""Saves a backup as it arrives, and gives it its name once a trial restore has passed."""

import errno
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from storage.backup.archive import BackupError
from storage.backup.checking import Contents, unpack_and_check
from storage.backup.scratch import scratch_in
from storage.folder import DataFolder
from storage.git.loose import sync_folders

_DATED = re.compile(r"signalbox-[0-9]{8}T[0-9]{6}Z\.tar")


class Saved(NamedTuple):
    path: Path
    contents: Contents


def save(pieces: Iterable[bytes], place: Path) -> Saved:
    """`place` is the file to write, or a folder in which to name one by the time."""
    folder = place if place.is_dir() else place.parent
    try:
        return _save(pieces, place, folder)
    except OSError as error:  # it would name a draft that is gone
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = ". Verifying it takes room for twice the backup" if is_full else ""
        raise BackupError(f"no backup was made in {folder}: {error.strerror}{advice}") from None


def _save(pieces: Iterable[bytes], place: Path, folder: Path) -> Saved:
    is_folder = place == folder
    with scratch_in(folder) as scratch:
        draft = scratch / "backup"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        try:
            contents = unpack_and_check(draft, DataFolder(scratch / "trial"))
        except BackupError as error:
            cause = str(error).replace(str(draft), "what the server sent")
            raise BackupError(f"no backup was made: {cause}") from None
        if contents.faults:  # it may yet be the only copy, but must not displace a sound one
            path = place / "signalbox.damaged" if is_folder else Path(f"{place}.damaged")
        else:
            taken = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(contents.taken_ms // 1000))
            path = place / f"signalbox-{taken}.tar" if is_folder else place
        draft.replace(path)
        sync_folders([folder])
    return Saved(path, contents)


def prune(newest: Path, keep: int) -> list[Path]:
    """Leaves `keep` dated backups. `newest` is one of them, even if the clock has gone back."""
    others = [
        path for path in newest.parent.iterdir() if _DATED.fullmatch(path.name) and path != newest
    ]
    removed = sorted(others, reverse=True)[keep - 1 :]
    for path in removed:
        path.unlink()
    return removed
