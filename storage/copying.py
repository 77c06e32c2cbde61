"""Copies a database that is in use."""

from contextlib import closing
from pathlib import Path

import apsw


def copy_database(db: apsw.Connection, path: Path) -> None:
    """Gives one whole file, as `db` sees it. It is not synced."""
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    with closing(apsw.Connection(str(path))) as copy:
        copy.pragma("journal_mode", "off")
        copy.pragma("synchronous", "off")
        with copy.backup("main", db, "main") as copying:
            copying.step()
