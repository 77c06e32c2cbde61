"""A write to one repository, inside the writer's transaction."""

from dataclasses import dataclass
from typing import Protocol

import orjson

from edge.core.errors import Code, Refusal
from edge.repos.room_side import Ledger, RoomSide
from storage import names, repo_audit, repos, streams
from storage.database import Db
from storage.repo_audit import Entry
from storage.repos import Repo
from storage.streams import Move, Stream
from storage.writer import Transaction


class Followers(Protocol):
    """What follows a repository: its room in each write, and the rest once that has committed."""

    room_side: RoomSide

    def set_ref(self, repo_id: int, name: str, oid: str) -> None: ...

    def announce(self, repo: Repo, entry: Entry) -> None: ...


@dataclass
class Edit:
    txn: Transaction
    repo: Repo  # as it is in this transaction
    actor: str
    followers: Followers

    @property
    def db(self) -> Db:
        return self.txn.db

    @property
    def now(self) -> int:
        return self.txn.now

    @property
    def ledger(self) -> Ledger:
        return self.followers.room_side.ledger(self)

    def audit(self, action: str, target: str, **details: object) -> int:
        """Adds to the audit log, and so to the event feed. Returns the entry's seq."""
        text = orjson.dumps(details, option=orjson.OPT_SORT_KEYS).decode()
        entry = Entry(0, self.now, self.actor, action, target, text)
        entry = repo_audit.append(self.db, self.repo.id, entry)
        self.txn.after_commit(lambda: self.followers.announce(self.repo, entry))
        return entry.seq

    def set_ref(self, name: str, oid: str) -> None:
        """Git's ref follows the commit, before the caller is answered. '' removes it."""
        self.txn.after_commit(lambda: self.followers.set_ref(self.repo.id, name, oid))

    def charge(self, added_bytes: int) -> None:
        if added_bytes and not repos.add_object_bytes(self.db, self.repo.id, added_bytes):
            raise over_quota(f"{self.repo.max_total_object_bytes} bytes of objects")

    def stream(self, name: str) -> Stream:
        return existing_stream(self.db, self.repo, name)

    def move_stream(
        self, stream: Stream, new_head: str, action: str, reason: str, **details: object
    ) -> Stream:
        """Moves the head, and writes the version, reflog and audit entry that go with that."""
        version = stream.version + 1
        self.set_ref(names.HEADS + stream.name, new_head)
        seq = self.audit(
            action, stream.name, old_head=stream.head, new_head=new_head, version=version, **details
        )
        operation_id = str(details.get("operation_id", ""))
        move = Move(seq, stream.head, new_head, version, operation_id, self.actor, self.now, reason)
        streams.move(self.db, self.repo.id, stream.name, move)
        self.ledger.stream_reached(stream.name, new_head)
        return stream._replace(head=new_head, version=version)


def existing_stream(db: Db, repo: Repo, name: str) -> Stream:
    if stream := streams.by_name(db, repo.id, name):
        return stream
    message = f"{repo.name} has no such stream."
    for deletion in streams.reflog(db, repo.id, name, 1):
        where = deletion.old_head and f" at {deletion.old_head}"
        message = f"{deletion.actor} deleted the stream {name}{where}. A push brings it back."
    raise Refusal(Code.not_found, message, stream=name[:255])


def over_quota(allowed: str) -> Refusal:
    return Refusal(Code.quota_exceeded, f"This repository's quota allows {allowed}.")
