"""Delivers each topic's frames to its readers, once and in order, whatever their transport."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import trio

from edge.core.budgets import StreamBudget
from edge.core.clock import NEVER
from edge.core.errors import Code, Refusal
from edge.core.frames import KEEPALIVE, Batch, CloseCode, Encoder, Frame, make_frame

KEEPALIVE_SECONDS = 25
MAX_BACKLOG_BYTES = 2**20
# How long a closed stream has to take its last frame before its request is cancelled.
FAREWELL_SECONDS = 2
# A fan-out costs nearly the same for one frame as for fifty. Pausing for a little longer than it
# takes lets a burst gather into one, at the price of this much delay in a burst: 1 ms for 10.
_PAUSE_SECONDS_PER_READER = 0.0001


class Source(NamedTuple):
    """Where one reader starts."""

    opening: list[Frame]
    last_id: int
    # The next few stored frames after an id, in order; none when there are no more.
    replay: Callable[[int], list[Frame]]
    wants: Callable[[Frame], bool] | None = None  # without it, every frame


class Channel:
    """One topic. Its owner runs `pump` in a task for as long as it has readers."""

    def __init__(self) -> None:
        self.readers: set[Reader] = set()
        self._pending: list[Frame] = []
        self._published = trio.Event()
        self._keepalive_due = trio.current_time() + KEEPALIVE_SECONDS

    def publish(self, frame: Frame) -> None:
        if self.readers:
            self._pending.append(frame)
            self._published.set()

    async def pump(self) -> None:
        """Waits for frames or the next keepalive, and hands them out."""
        with trio.move_on_at(self._keepalive_due):
            await self._published.wait()
        if trio.current_time() >= self._keepalive_due:
            self._keepalive_due = trio.current_time() + KEEPALIVE_SECONDS
            self._pending.append(KEEPALIVE)
        self.flush()
        await trio.sleep(len(self.readers) * _PAUSE_SECONDS_PER_READER)

    def flush(self) -> None:
        frames, self._pending, self._published = self._pending, [], trio.Event()
        if frames:
            batch = Batch(frames)
            for reader in list(self.readers):
                reader.offer(batch)


class Reader:
    """One open stream. It replays from the database until it has caught up, and then goes live."""

    def __init__(
        self,
        channel: Channel,
        source: Source,
        cutoff: trio.CancelScope,
        on_end: Callable[["Reader"], None],
    ) -> None:
        self.channel = channel
        self.close_code: CloseCode | None = None
        self.last_id = source.last_id
        self._replay = source.replay
        self._wants = source.wants
        self._cutoff = cutoff
        self._on_end = on_end
        self._backlog = [Batch(source.opening)] if source.opening else []
        self._backlog_bytes = 0
        self._waiting = trio.lowlevel.ParkingLot()
        self._live = False
        self._ended = False

    async def receive(self, encode: Encoder) -> bytes | None:
        """Everything that waits, as one write. None once the stream has ended."""
        while not self._backlog:
            if self._ended:
                return None
            if self._live:
                await self._waiting.park()
            else:
                await self._catch_up()
        batches, self._backlog, self._backlog_bytes = self._backlog, [], 0
        return b"".join([batch.encoded(encode) for batch in batches])

    def offer(self, batch: Batch) -> None:
        if not self._live:
            return  # the replay will come to these
        # A frame can be committed, and so replayed, before it is published.
        batch = batch.after(self.last_id).only(self._wants)
        if self._backlog and self._backlog_bytes + batch.size > MAX_BACKLOG_BYTES:
            self._backlog = []
            self.close(CloseCode.TOO_SLOW)
        elif batch.frames:
            self._backlog.append(batch)
            self._backlog_bytes += batch.size
            self._waiting.unpark_all()

    def close(self, code: CloseCode) -> None:
        """Ends the stream with a last frame that gives the code."""
        if not self._ended:
            self.close_code = code
            self._backlog.append(Batch([make_frame("close", code=code)]))
            self._cutoff.deadline = trio.current_time() + FAREWELL_SECONDS
            self.end()

    def end(self) -> None:
        """Frees the stream's slot. Calling it again does nothing."""
        if not self._ended:
            self._ended = True
            self._waiting.unpark_all()
            self._on_end(self)

    async def _catch_up(self) -> None:
        await trio.lowlevel.checkpoint()
        if self._ended:
            return
        # Nothing can be published between finding no more frames and going live.
        frames = self._replay(self.last_id)
        if frames:
            if (batch := Batch(frames).only(self._wants)).frames:
                self._backlog.append(batch)
            self.last_id = max(frame.id or self.last_id for frame in frames)
        else:
            self._live = True


@dataclass(slots=True)
class Permit:
    """What lets a stream stay open."""

    credential: str
    valid_until: int
    # Asks again. Gives the new `valid_until`, or raises a Refusal.
    renew: Callable[[], int]


class Feed:
    """Every open stream on the server, under one budget."""

    def __init__(self, budget: StreamBudget) -> None:
        self.budget = budget
        self._permits: dict[Reader, Permit] = {}
        self._stopping = False
        self.closed: Counter[CloseCode] = Counter()  # streams that the server ended

    def open(
        self, channel: Channel, source: Source, permit: Permit, cutoff: trio.CancelScope
    ) -> Reader:
        """`cutoff` cancels the stream's request. The caller must see that `end` is called."""
        if self._stopping:
            raise Refusal(Code.unavailable, "The server is restarting.", retry_after=5)
        self.budget.take(permit.credential)
        reader = Reader(channel, source, cutoff, self._forget)
        self._permits[reader] = permit
        channel.readers.add(reader)
        return reader

    def review(self, expired_by: int = NEVER) -> None:
        """Closes the streams that are no longer permitted: of all, or of those that are due."""
        for reader, permit in list(self._permits.items()):
            if permit.valid_until <= expired_by:
                try:
                    permit.valid_until = permit.renew()
                except Refusal as refusal:
                    deleted = refusal.code is Code.room_deleted
                    reader.close(CloseCode.DELETED if deleted else CloseCode.ACCESS_ENDED)

    def shut_down(self) -> None:
        self._stopping = True
        for channel in {reader.channel for reader in self._permits}:
            channel.flush()
        for reader in list(self._permits):
            reader.close(CloseCode.RESTARTING)

    def _forget(self, reader: Reader) -> None:
        if reader.close_code:
            self.closed[reader.close_code] += 1
        reader.channel.readers.discard(reader)
        self.budget.give_back(self._permits.pop(reader).credential)
