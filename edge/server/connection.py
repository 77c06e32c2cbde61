"""One client's socket, driving Hypercorn's protocol code.

This stands in for Hypercorn's `TCPServer`, whose writes cannot be cancelled and whose errors end
the process. Here only one task writes to the socket; handlers add to its buffer, so they can
always be cancelled, and whatever they queue in one turn goes out in one write.
"""

import logging
import math
from collections import deque
from contextlib import suppress

import trio
from hypercorn.events import Closed, Event, RawData, Updated
from hypercorn.protocol import ProtocolWrapper

from edge.server.stack import STALL_SECONDS, Stack, refuse_slow_headers
from edge.server.wires import SLICE_BYTES, Wire

log = logging.getLogger("signalbox.connections")

# Longer than nginx keeps an upstream connection, so that the proxy is the one to close it.
IDLE_SECONDS = 75
# Closing with unread input resets the connection, which can destroy the answer on its way.
LINGER_SECONDS = 2
# At a stop, a connection that has just been accepted gets this long to make its request.
_LAST_CALL_SECONDS = 0.5
_GONE = (trio.BrokenResourceError, trio.ClosedResourceError, OSError)


class Connection:
    def __init__(self, wire: Wire, stack: Stack) -> None:
        self._wire = wire
        self._stack = stack
        self._outgoing: deque[bytes | memoryview] = deque()
        self._outgoing_bytes = 0
        self._has_output = trio.lowlevel.ParkingLot()
        self._has_room = trio.lowlevel.ParkingLot()
        self._whole = trio.CancelScope()
        self._reading = trio.CancelScope(deadline=trio.current_time() + stack.header_seconds)
        self._is_new = True
        self._idle = True
        self._closing = False
        self._client_finished = False

    async def run(self) -> None:
        try:
            # In this order: from Python 3.12, a group that passes through `suppress` makes a cycle.
            with suppress(*_GONE), self._whole:
                await self._serve()
        except Exception:
            log.exception("a connection failed, and was closed")
        finally:
            self._wire.close()

    def close_if_idle(self) -> None:
        if self._is_new:
            last_call = trio.current_time() + _LAST_CALL_SECONDS
            self._reading.deadline = min(self._reading.deadline, last_call)
        elif self._idle:
            self._client_finished = True  # nothing is on its way, so there is no need to linger
            self._close()

    def abort(self) -> None:
        """Drops the connection now, with whatever it has not sent."""
        self._closing = True
        self._whole.cancel()

    async def _serve(self) -> None:
        self._whole.deadline = self._reading.deadline
        if not await self._wire.shake_hands():
            return
        self._whole.deadline = math.inf
        async with trio.open_nursery() as nursery:
            # It refers back to us: as an attribute, it would keep both until a full collection.
            protocol = self._stack.protocol(self._wire, nursery, self._on_event)
            nursery.start_soon(self._write)
            with self._reading:
                await self._read(protocol)
            if not (self._closing or self._client_finished):
                await refuse_slow_headers(protocol)
            self._close()
            await protocol.handle(Closed())

    async def _read(self, protocol: ProtocolWrapper) -> None:
        with suppress(*_GONE):
            while data := await self._wire.receive():
                await protocol.handle(RawData(data))
                # Cut from a 64 KiB buffer, it would pin that gap in the heap while we wait.
                del data
                if self._idle and self._stack.is_mid_headers(protocol):
                    # The clock runs from the first byte, so trickling does not extend it.
                    allowed = trio.current_time() + self._stack.header_seconds
                    self._reading.deadline = min(self._reading.deadline, allowed)
        self._client_finished = True

    async def _on_event(self, event: Event) -> None:
        if isinstance(event, RawData):
            if event.data and not self._closing:
                self._outgoing.append(event.data)  # not copied: a thousand streams may share it
                self._outgoing_bytes += len(event.data)
                self._has_output.unpark_all()
                while self._outgoing_bytes > SLICE_BYTES and not self._closing:
                    await self._has_room.park()
        elif isinstance(event, Updated):
            if event.idle != self._idle:
                self._idle, self._is_new = event.idle, False
                idle_until = trio.current_time() + IDLE_SECONDS
                self._reading.deadline = idle_until if event.idle else math.inf
        else:
            self._close()

    def _close(self) -> None:
        self._closing = True
        self._reading.cancel()
        self._has_output.unpark_all()
        self._has_room.unpark_all()

    async def _write(self) -> None:
        with suppress(*_GONE):
            while self._outgoing or not self._closing:
                if self._outgoing:
                    await self._send_some()
                else:
                    await self._has_output.park()
            if not self._client_finished:
                with trio.move_on_after(LINGER_SECONDS):
                    await self._wire.linger()
        self.abort()

    async def _send_some(self) -> None:
        self._whole.deadline = trio.current_time() + STALL_SECONDS
        sent = await self._wire.send_some(self._outgoing)
        self._whole.deadline = math.inf
        self._outgoing_bytes -= sent
        while sent > 0:
            piece = self._outgoing.popleft()
            if len(piece) > sent:
                self._outgoing.appendleft(memoryview(piece)[sent:])
            sent -= len(piece)
        self._has_room.unpark_all()
