"""Keeps a busy room's boards from slowing the checks that agents wait for."""

import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import trio

T = TypeVar("T")

# Drawing takes at most a tenth of a core, at the price of panels that lag in a very busy room.
_REST_PER_SECOND_OF_WORK = 9
_LONGEST_REST_SECONDS = 5


class Pacer(Generic[T]):
    """All who ask while it works or rests share the next result. None gets an older one."""

    def __init__(self) -> None:
        self._turn = trio.Lock()
        self._rested_at = 0.0
        self._started = 0
        self._newest: tuple[int, T] | None = None

    async def fresh(self, work: Callable[[], Awaitable[T]]) -> T:
        asked_after = self._started
        async with self._turn:
            if self._newest and self._newest[0] > asked_after:
                return self._newest[1]
            await trio.sleep_until(self._rested_at)
            self._started += 1
            began = time.perf_counter()
            self._newest = self._started, await work()
            rest = (time.perf_counter() - began) * _REST_PER_SECOND_OF_WORK
            self._rested_at = trio.current_time() + min(rest, _LONGEST_REST_SECONDS)
            return self._newest[1]
