"""Times are epoch milliseconds everywhere but on the wire, where some are ISO 8601."""

import time
from functools import lru_cache

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now_ms() -> int:
    """For the client. The server is given a clock."""
    return int(time.time() * SECOND)


@lru_cache(maxsize=4096)  # a room's few recent times are shown in check after check
def iso(ts: int) -> str:
    seconds, millis = divmod(ts, SECOND)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{millis:03d}Z"


def iso_or_null(ts: int | None) -> str | None:
    return None if ts is None else iso(ts)


def minutes_between(earlier: int, later: int) -> int:
    """Rounded to the nearest minute, and never negative."""
    return max(0, (later - earlier + MINUTE // 2) // MINUTE)


def span_in_words(minutes: int) -> str:
    if minutes < 1:
        return "under a minute"
    if minutes < 120:
        return f"{minutes} min"
    if minutes < 48 * 60:
        return f"{round(minutes / 60)} hours"
    return f"{round(minutes / (24 * 60))} days"
