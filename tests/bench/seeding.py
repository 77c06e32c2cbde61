"""Gives a room a past, by running the server's own write functions before the server starts."""

from contextlib import closing, contextmanager

import apsw

from config.settings import RoomSettings
from edge.access.acts import Act
from edge.access.admission import Naming
from edge.access.principal import BOOTSTRAP_ADMIN
from edge.common.times import DAY, MINUTE
from edge.rooms.claims import lapse_overdue, make_claim
from edge.rooms.directory import create_room
from edge.rooms.events import record_event
from edge.rooms.requests import NewClaim, NewEvent, NewRoom, Settlement
from edge.rooms.settling import settle
from edge.rooms.visit import Change
from storage.folder import DataFolder
from storage.schema import migrate
from storage.writer import Transaction
from tests.bench.copying import repeat_history
from tests.bench.team import Team

REPO = "acme/shop"
RECENT_EVENTS = 10_000
_SETTINGS = RoomSettings()
# Older work is one part that is really written, and copies of it.
_OLDER_PARTS = 100
_WRITES = {
    "/events": (record_event, NewEvent),
    "/claims": (make_claim, NewClaim),
    "/branches/settled": (settle, Settlement),
}


@contextmanager
def new_room(folder, now):
    """A room in a new database in `folder`. All that is added to it is one transaction."""
    folder.mkdir()
    with closing(apsw.Connection(str(DataFolder(folder).database), statementcachesize=256)) as db:
        db.pragma("journal_mode", "memory")
        db.pragma("synchronous", "off")
        db.pragma("temp_store", "memory")
        db.pragma("cache_size", -1_000_000)
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        migrate(db)
        with db:
            yield SeededRoom(db, now)


class SeededRoom:
    def __init__(self, db, now):
        self._db = db
        self._oldest = now - _SETTINGS.retention_days * DAY + 60 * MINUTE
        made = Act(Transaction(db, self._oldest), BOOTSTRAP_ADMIN, lambda: None)
        self._room, self.key = create_room(made, NewRoom(label="bench", repo=REPO))
        self.ref = self._room.ref

    def add_older(self, events, now):
        """Work from the start of retention until a day ago, all of it merged since."""
        team = Team("older")
        span = (now - DAY - self._oldest) // _OLDER_PARTS
        self._play(team, events // _OLDER_PARTS, self._oldest, self._oldest + span)
        for route, sent in team.merges():
            self.write(route, sent, self._oldest + span)
        lapse_overdue(self._change(self._oldest + DAY))
        repeat_history(self._db, _OLDER_PARTS - 1, span)

    def stored_events(self):
        return self._db.execute("SELECT count(*) FROM events").get

    def add_recent(self, now):
        """The last day's work, always the same. Returns checks that run into its newest edits."""
        team = Team("recent")
        newest = self._play(team, RECENT_EVENTS, now - DAY, now)
        edits = [sent for sent in newest if "file_path" in sent]
        return [team.check_of(edit) for _ in range(20) for edit in edits]

    def _play(self, team, events, start, end):
        """Returns the writes of the last quarter of an hour, which stay in a check's window."""
        writes, newest, recorded = team.writes(), [], 0
        while recorded < events:
            route, sent = next(writes)
            recorded += route == "/events"
            now = start + (end - start) * recorded // events
            self.write(route, sent, now)
            if now > end - 15 * MINUTE:
                newest.append(sent)
        return newest

    def write(self, route, sent, now):
        write, model = _WRITES[route]
        write(self._change(now), model(**sent))

    def _change(self, now):
        # What would happen after a commit is for live readers, and there are none.
        txn = Transaction(self._db, now)
        return Change(self._db, self._room, now, _SETTINGS, None, Naming(), txn)
