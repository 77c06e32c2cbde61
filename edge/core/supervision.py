"""Keeps a background task going, so that its failure is not the server's."""

import logging
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NoReturn

import trio

from edge.core.origin import ORIGIN

log = logging.getLogger("signalbox.tasks")

_FIRST_DELAY_SECONDS = 0.1
_LONGEST_DELAY_SECONDS = 30.0

# By the task's name, with N for its number, so that a thousand rooms make one entry.
RESTARTS: Counter[str] = Counter()


async def supervise(name: str, task: Callable[[], Awaitable[object]]) -> None:
    """Runs `task` until it returns, restarting it after each failure with a doubling delay."""
    ORIGIN.set(None)  # it outlives the request that happened to start it
    kind, delay = re.sub(r"\d+", "N", name), _FIRST_DELAY_SECONDS
    RESTARTS[kind] += 0  # a scraper must see the zero to notice the first restart
    while True:
        started = trio.current_time()
        try:
            await task()
        except Exception:
            if trio.current_time() - started > _LONGEST_DELAY_SECONDS:
                delay = _FIRST_DELAY_SECONDS
            log.exception("%s failed; restarting it in %.1f s", name, delay)
            RESTARTS[kind] += 1
            await trio.sleep(delay)
            delay = min(2 * delay, _LONGEST_DELAY_SECONDS)
        else:
            return


async def repeat(seconds: float, chore: Callable[[], Awaitable[object]]) -> NoReturn:
    while True:
        next_due = trio.current_time() + seconds
        await chore()
        await trio.sleep_until(next_due)
