"""What all of a server's repositories share: the Git store, their locks and their feeds."""

import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import outcome
import trio

from config.settings import RepoSettings
from edge.core.clock import Clock
from edge.core.errors import Code, Refusal
from edge.core.feed import Channel, Feed
from edge.core.locks import SharedLock, Turns
from edge.core.supervision import supervise
from edge.repos.event_frames import event_frame
from edge.repos.room_side import RoomSide
from storage import names, repos
from storage.database import Database
from storage.git import refs, repository
from storage.git.store import GitStore
from storage.repo_audit import Entry
from storage.repos import Repo

if TYPE_CHECKING:
    from edge.repos.candidates import Candidate

T = TypeVar("T")
log = logging.getLogger("signalbox.repos")

MOST_IN_FLIGHT = 512


class Repos:
    room_side: RoomSide  # set by `edge.join`

    def __init__(
        self,
        database: Database,
        store: GitStore,
        feed: Feed,
        settings: RepoSettings,
        clock: Clock,
        nursery: trio.Nursery,
    ) -> None:
        self.database = database
        self.store = store
        self.feed = feed
        self.settings = settings
        self.clock = clock
        self.turn = Turns()
        self.actions: Counter[str] = Counter()  # audit entries since the start
        # Writers share it from looking at objects until their transaction; GC holds it alone.
        self.object_locks: defaultdict[int, SharedLock] = defaultdict(SharedLock)
        # Set, and replaced, whenever a job may have become claimable.
        self.job_queued = trio.Event()
        # What the driven queue last made of each entry that waits, by repository and stream.
        self.candidates: dict[tuple[int, str], dict[int, Candidate]] = {}
        self.is_stopping = False
        self._nursery = nursery
        self._in_flight = 0
        self._channels: dict[int, Channel] = {}
        self._next_entry: dict[int, trio.Event] = {}
        # By name, so that a check in a room with no repository here costs no query.
        self.ids = {repo.name: repo.id for repo in repos.after(database.inline)}
        self._refs_behind = set(self.ids.values())
        for repo_id in list(self._refs_behind):
            self.reconcile_refs(repo_id)
            repository.discard_scratch(store.path(repo_id))

    async def to_the_end(self, work: Callable[[], Awaitable[T]]) -> T:
        """Runs `work` in a task of its own, so a caller who leaves does not stop it half-way."""
        results: list[outcome.Outcome[T]] = []
        done = trio.Event()

        async def run() -> None:
            try:
                results.append(outcome.Value(await work()))
            except Exception as error:
                results.append(outcome.Error(error))
            finally:
                done.set()

        self.start(run)
        await done.wait()
        return results.pop().unwrap()

    def start(self, work: Callable[[], Awaitable[None]]) -> None:
        """Like `to_the_end`, without waiting. `work` must not raise."""
        if self._in_flight >= MOST_IN_FLIGHT:
            message = f"{MOST_IN_FLIGHT} operations are under way."
            raise Refusal(Code.unavailable, message, retry_after=1)

        async def run() -> None:
            try:
                await work()
            finally:
                self._in_flight -= 1

        self._in_flight += 1
        self._nursery.start_soon(run)

    def channel(self, repo_id: int) -> Channel:
        """Open a reader on it before the next await."""
        if repo_id not in self._channels:
            self._channels[repo_id] = Channel()
            fan_out = partial(self._fan_out, repo_id)
            self._nursery.start_soon(supervise, f"the feed of repository {repo_id}", fan_out)
        return self._channels[repo_id]

    def end_long_polls(self) -> None:
        """They answer as if their time were up, so that a stop need not wait for them."""
        self.is_stopping = True
        for awaited in (self.job_queued, *self._next_entry.values()):
            awaited.set()

    async def next_change(self, repo_id: int) -> None:
        await self._next_entry.setdefault(repo_id, trio.Event()).wait()

    def announce(self, repo: Repo, entry: Entry) -> None:
        self.actions[entry.action] += 1
        if channel := self._channels.get(repo.id):
            channel.publish(event_frame(repo, entry))
        if repo.id in self._next_entry:
            self._next_entry.pop(repo.id).set()
        if entry.action in ("job.enqueue", "job.fail", "job.expire"):
            self.job_queued.set()
            self.job_queued = trio.Event()

    def set_ref(self, repo_id: int, name: str, oid: str) -> None:
        try:
            refs.set_ref(self.store.path(repo_id), name, oid)
        except OSError as error:
            self._note_refs_behind(repo_id, error)

    def reconcile_refs(self, repo_id: int) -> bool:
        """Brings the refs up to the database, if they may be behind. False if they still are."""
        if repo_id in self._refs_behind:
            try:
                refs.reconcile(self.store.path(repo_id), names.refs(self.database.inline, repo_id))
                self._refs_behind.discard(repo_id)
            except OSError as error:
                self._note_refs_behind(repo_id, error)
        return repo_id not in self._refs_behind

    def _note_refs_behind(self, repo_id: int, error: OSError) -> None:
        self._refs_behind.add(repo_id)
        log.error("the refs of repository %d are behind the database: %s", repo_id, error.strerror)

    async def _fan_out(self, repo_id: int) -> None:
        channel = self._channels[repo_id]
        while channel.readers:
            await channel.pump()
        del self._channels[repo_id]
