"""Work that the agent does not wait for. Jobs in one lane run in the order they were given."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial

from edge.client import threads

Job = Callable[[], None]

# Far more than an agent can cause while one report times out.
_MAX_WAITING = 200
# Lets the answer reach the agent before a job competes with it for the interpreter.
_HEAD_START_SECONDS = 0.004


class Overloaded(Exception):
    pass


class Background:
    def __init__(self) -> None:
        self._lanes: dict[Hashable, deque[Job]] = {}
        self._changed = threading.Condition()

    def submit(self, lane: Hashable, job: Job) -> None:
        """A job must not raise."""
        with self._changed:
            if lane not in self._lanes:
                threads.start(partial(self._work, lane))
            waiting = self._lanes.setdefault(lane, deque())
            if len(waiting) >= _MAX_WAITING:
                raise Overloaded(f"{_MAX_WAITING} reports are already waiting for the server")
            waiting.append(job)

    def wait(self, seconds: float, lane: Hashable = None) -> None:
        """Until that lane is empty, or all of them are."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._lanes if lane is None else lane not in self._lanes, seconds
            )

    def _work(self, lane: Hashable) -> None:
        time.sleep(_HEAD_START_SECONDS)
        while job := self._next(lane):
            job()

    def _next(self, lane: Hashable) -> Job | None:
        with self._changed:
            if self._lanes[lane]:
                return self._lanes[lane].popleft()
            del self._lanes[lane]
            self._changed.notify_all()
            return None
