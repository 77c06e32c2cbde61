"""Puts a backup into a data folder."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from storage.backup import archive
from storage.backup.archive import BackupError
from storage.backup.checking import Contents, unpack_and_check
from storage.folder import DataFolder
from storage.git.loose import sync_folders


class Restored(NamedTuple):
    contents: Contents
    replaced: Path | None  # where the earlier data now is


def restore(backup: Path, folder: DataFolder, *, overwrite: bool, salvage: bool) -> Restored:
    """Raises BackupError, or FolderError if a server is using the folder."""
    _refuse_if_used(folder, overwrite)
    archive.read(backup)
    with folder.locked():
        _refuse_if_used(folder, overwrite)
        draft = DataFolder(folder.path / "restore.tmp")
        shutil.rmtree(draft.path, ignore_errors=True)
        try:
            contents = unpack_and_check(backup, draft)
            if contents.faults and not salvage:
                raise BackupError(
                    f"{backup} was taken from damaged data:{contents.name_faults()}"
                    "Nothing was changed. Use an earlier backup, or restore this with --salvage"
                )
            _make_durable(draft.path, owner=folder.path.stat())
            return Restored(contents, _swap(draft, folder))
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
            _give_to_owner(folder)


def _state(folder: DataFolder) -> list[Path]:
    """What a restore replaces, with the database first."""
    database = [Path(f"{folder.database}{suffix}") for suffix in ("", "-wal", "-shm")]
    return [path for path in (*database, folder.repos, folder.bootstrap_token) if path.exists()]


def _refuse_if_used(folder: DataFolder, overwrite: bool) -> None:
    if _state(folder) and not overwrite:
        raise BackupError(
            f"{folder.path} already holds data. Name an empty folder, or add --overwrite"
        )


def _make_durable(root: Path, owner: os.stat_result) -> None:
    for path in root.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
        if os.geteuid() == 0:
            os.chown(path, owner.st_uid, owner.st_gid)
    os.sync()  # one flush, where an fsync for each object would take minutes


def _swap(draft: DataFolder, folder: DataFolder) -> Path | None:
    """The database leaves first and comes last, so a crash never pairs it with other objects."""
    replaced = None
    if earlier := _state(folder):
        replaced = folder.path / f"replaced-{time.time_ns() // 10**6}"
        replaced.mkdir(mode=0o700)
        for path in earlier:
            path.rename(replaced / path.name)
        sync_folders([replaced, folder.path])
    for path in reversed(_state(draft)):
        path.rename(folder.path / path.name)
        sync_folders([folder.path])
    return replaced


def _give_to_owner(folder: DataFolder) -> None:
    """A lock file that root made would keep the service's own user from starting."""
    if os.geteuid() == 0:
        owner = folder.path.stat()
        for path in folder.path.iterdir():
            if path.suffix == ".lock" or path.name.startswith("replaced-"):
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
