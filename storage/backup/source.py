"""Reads what a backup holds from the folder of a running server."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import apsw

from storage import repos
from storage.backup.archive import Member
from storage.copying import copy_database
from storage.folder import DataFolder
from storage.git import inventory, loose
from storage.writer import DISK_ERRORS, StorageUnavailable


class Snapshot:
    """The database at one moment. The WAL cannot restart while it is held, so be brief."""

    def __init__(self, folder: DataFolder) -> None:
        self._copy = folder.path / "backup.tmp"
        self._db = apsw.Connection(str(folder.database), flags=apsw.SQLITE_OPEN_READONLY)

    def take(self) -> set[int]:
        """Gives the ids of its repositories."""
        self._db.execute("BEGIN")
        return {repo.id for repo in repos.after(self._db)}

    def release(self) -> None:
        self._db.execute("COMMIT")

    def copy(self) -> BinaryIO:
        """Blocks. The copy has no name, so its space is freed however the backup ends."""
        try:
            copy_database(self._db, self._copy)
            return self._copy.open("rb")
        except (*DISK_ERRORS, OSError) as error:
            raise StorageUnavailable(f"the database cannot be copied: {error}") from error
        finally:
            self._copy.unlink(missing_ok=True)

    def close(self) -> None:
        self._db.close()


def object_files(git_dir: Path) -> list[str]:
    """By their paths in the repository. Refs and settings follow from the database.

    It is not opened as a repository, since one that is damaged must not stop the others' backup.
    """
    names = [
        f"{folder}/{oid[:2]}/{oid[2:]}"
        for folder in ("staged", "objects")
        if (git_dir / folder).exists()
        for oid in inventory.loose_ids(git_dir / folder)
    ]
    packs = (f"objects/pack/{pack.stem}" for pack in inventory.packs(git_dir / "objects"))
    return names + [pack + suffix for pack in packs for suffix in (".pack", ".idx")]


def members(
    folder: DataFolder, database: BinaryIO, repositories: Iterable[tuple[Path, list[str]]]
) -> Generator[Member, None, None]:
    yield Member.of_file(folder.database.name, database)
    # What the bootstrap token minted would end without it.
    with suppress(FileNotFoundError), folder.bootstrap_token.open("rb") as token:
        yield Member.of_file(folder.bootstrap_token.name, token)
    for git_dir, names in repositories:
        for name in names:
            with _open_object(git_dir / name) as file:
                yield Member.of_file(f"{folder.repos.name}/{git_dir.name}/{name}", file)


def _open_object(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except FileNotFoundError:  # it was staged, and has been published since it was listed
        return loose.path_of(path.parents[2] / "objects", path.parent.name + path.name).open("rb")
