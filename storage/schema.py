"""Brings a database up to this release's format, one numbered migration at a time."""

import logging
from contextlib import closing
from importlib import resources
from pathlib import Path

import apsw

from storage.copying import copy_database
from storage.folder import FolderError
from storage.git.loose import sync_folders

log = logging.getLogger("signalbox.storage")

_APPLICATION_ID = int.from_bytes(b"SBOX")


def migrations() -> list[str]:
    """The scripts in order. A database's `user_version` counts the ones that it has had."""
    files = (resources.files("storage") / "migrations").iterdir()
    return [file.read_text() for file in sorted(files, key=lambda file: file.name)]


def refuse_unknown_format(path: Path) -> None:
    """Looks at an existing database without changing it."""
    if not path.exists():
        return
    # Even a read-only connection makes WAL files, unless told that nothing else is writing.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with closing(apsw.Connection(f"{path.resolve().as_uri()}?{mode}", flags=flags)) as db:
        version, known = db.pragma("user_version"), len(migrations())
        if version > known:
            raise FolderError(
                f"{path} is from a newer release (format {version}; this one reads up to {known}). "
                "It was left untouched: run the newer release"
            )
        has_tables = db.execute("SELECT count(*) FROM sqlite_schema").get
        if has_tables and db.pragma("application_id") != _APPLICATION_ID:
            raise FolderError(f"{path} is not a Signalbox database. It was left untouched")


def migrate(db: apsw.Connection) -> None:
    """Applies all that are missing, or none, after copying the database as it was."""
    scripts, version = migrations(), db.pragma("user_version")
    if missing := scripts[version:]:
        if version:
            _keep_copy(db, Path(f"{db.filename}.format-{version}"))
        with db:
            for script in missing:
                db.execute(script).fetchall()
            db.pragma("application_id", _APPLICATION_ID)
            db.pragma("user_version", len(scripts))


def _keep_copy(db: apsw.Connection, path: Path) -> None:
    draft = Path(f"{path}.tmp")
    try:
        copy_database(db, draft)
        sync_folders([draft])  # it serves for a file too
        draft.replace(path)
        sync_folders([path.parent])
    except (apsw.Error, OSError) as error:
        raise FolderError(
            f"the database needs a new format, and cannot first be copied to {path}: {error}. "
            "It was left untouched"
        ) from error
    finally:
        draft.unlink(missing_ok=True)
    log.info("bringing the database to a new format; %s keeps it as it was", path)
