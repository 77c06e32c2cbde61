"""Unpacks a backup into a working data folder, and looks for damage in it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import apsw
import pygit2

from storage import names, repos, roots
from storage.backup import archive
from storage.backup.archive import BackupError
from storage.database import Db
from storage.folder import DataFolder, FolderError
from storage.git import check_store, refs, repository
from storage.git.program import GitMissing
from storage.git.store import GitStore
from storage.repos import Repo
from storage.schema import refuse_unknown_format
from storage.sql import column, value

_MOST_NAMED = 5

# On a share, what we unpack belongs to whoever the share says. The check guards against another
# user's Git settings, and a backup can hold none.
pygit2.option(pygit2.enums.Option.SET_OWNER_VALIDATION, False)


class Contents(NamedTuple):
    taken_ms: int
    release: str
    rooms: int
    repositories: int
    # What was already wrong on the server. The archive itself is whole.
    faults: list[str]

    def name_faults(self) -> str:
        more = len(self.faults) - _MOST_NAMED
        lines = self.faults[:_MOST_NAMED] + ([f"and {more} more"] if more > 0 else [])
        return "".join(f"\n  {line}" for line in lines) + "\n"


def unpack_and_check(backup: Path, folder: DataFolder) -> Contents:
    """`folder` is empty. Raises BackupError if the archive is damaged."""
    label = archive.read(backup, folder.path)
    try:
        refuse_unknown_format(folder.database)
        # Nothing else has it open, and a share may have neither locks nor shared memory.
        uri = f"{folder.database.resolve().as_uri()}?immutable=1"
        with closing(apsw.Connection(uri, apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
            return _check(db, GitStore(folder.repos), label)
    except FolderError:
        raise BackupError(
            f"this release cannot read the database in {backup}. Use Signalbox {label.release!a}"
        ) from None
    except apsw.Error as error:
        raise BackupError(f"the database in {backup} cannot be read: {error}") from None
    except GitMissing as missing:
        raise BackupError(f"the repositories cannot be checked here. {missing}") from None


def _check(db: Db, store: GitStore, label: archive.Label) -> Contents:
    faults: list[str] = []
    rooms, hosted = 0, list(repos.after(db))
    with _noting_corruption(faults, "the database"):
        rooms = value(db, "SELECT count(*) FROM rooms WHERE deleted_ts IS NULL")
        faults += [f"the database: {said}" for said in _database_faults(db)]
    for repo in hosted:
        with _noting_corruption(faults, f"the database's record of {repo.name}"):
            _complete(db, repo, store.path(repo.id))
            faults += _repository_faults(db, repo, store.path(repo.id))
    return Contents(label.taken_ms, label.release, rooms, len(hosted), faults)


@contextmanager
def _noting_corruption(faults: list[str], what: str) -> Iterator[None]:
    """At some damage SQLite raises, even in its own check."""
    try:
        yield
    except apsw.CorruptError as error:
        faults.append(f"{what}: {error}")


def _database_faults(db: Db) -> list[str]:
    broken = {row[0] for row in db.execute("PRAGMA foreign_key_check")}
    return [
        *(said for said in column(db, "PRAGMA integrity_check") if said != "ok"),
        *(f"{table} refers to a row that is missing" for table in sorted(broken)),
    ]


def _complete(db: Db, repo: Repo, git_dir: Path) -> None:
    """Puts a repository around the unpacked objects."""
    git_dir.mkdir(parents=True, exist_ok=True)
    unpacked = git_dir.rename(git_dir.with_suffix(".unpacked"))
    repository.create(git_dir, repo.default_stream)
    (git_dir / "objects/pack").rmdir()
    for folder in list(unpacked.iterdir()):
        folder.replace(git_dir / folder.name)
    (git_dir / "objects/pack").mkdir(exist_ok=True)
    unpacked.rmdir()
    wanted = names.refs(db, repo.id)
    if any(".." in name for name in wanted):
        raise BackupError(f"{repo.name!a} has a branch or tag whose name Git does not allow")
    refs.reconcile(git_dir, wanted)


def _repository_faults(db: Db, repo: Repo, git_dir: Path) -> Iterator[str]:
    needed = {root.oid for root in roots.named(db, repo.id)}
    git = repository.Git(git_dir)
    try:
        issues, _ = check_store.check(git, roots.generations(db, repo.id), needed)
    finally:
        git.repository.free()  # on a share, a folder with an open file cannot be removed
    for issue in sorted(issues):
        yield f"{repo.name}: {issue.kind} {issue.object}"
