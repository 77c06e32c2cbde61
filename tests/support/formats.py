"""The committed data folders, one for each format."""

from contextlib import closing
from pathlib import Path

import apsw

FORMATS = Path(__file__).parents[1] / "storage/formats"


def rows_in(folder):
    """How many each table has."""
    with closing(apsw.Connection(str(folder / "signalbox.db"))) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {name: db.execute(f'SELECT count(*) FROM "{name}"').get for (name,) in tables}
