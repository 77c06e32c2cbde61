"""What a credential may use: calls in a minute, and open streams."""

import math
from collections import Counter, OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from edge.core.errors import Code, Refusal

WINDOW_SECONDS = 60
_STREAM_RETRY_SECONDS = 5


class Allowance(NamedTuple):
    granted: bool
    remaining: int
    reset_seconds: int


@dataclass(slots=True)
class _Window:
    ends: float
    used: int = 0


class FixedWindows:
    """Counts calls by key. A key's window opens with its first call and never slides."""

    def __init__(self, seconds: float = WINDOW_SECONDS) -> None:
        self._seconds = seconds
        self._windows: OrderedDict[Hashable, _Window] = OrderedDict()

    def __len__(self) -> int:
        return len(self._windows)

    def take(self, key: Hashable, limit: int, now: float, uses: int = 1) -> Allowance:
        """There is no await between the look and the count, which keeps it exact."""
        windows = self._windows
        # All windows are equally long, so the oldest ends first.
        while windows and next(iter(windows.values())).ends <= now:
            windows.popitem(last=False)
        window = windows.get(key) or _Window(now + self._seconds)
        granted = window.used < limit
        if granted and uses:
            window.used += uses
            windows[key] = window
        seconds_left = math.ceil(min(window.ends - now, self._seconds))
        return Allowance(granted, limit - window.used, seconds_left)

    def require(self, key: Hashable, limit: int, now: float, what: str, uses: int = 1) -> None:
        """Takes `uses`, or refuses. `what` is the plural thing that there have been too many of."""
        allowance = self.take(key, limit, now, uses)
        if not allowance.granted:
            message = f"Too many {what}. Try again in {allowance.reset_seconds} s."
            raise Refusal(Code.rate_limited, message, retry_after=allowance.reset_seconds)


class TokenBuckets:
    """A bucket for each key, which holds `burst` tokens and gains `rate` a second."""

    def __init__(self) -> None:
        # When each bucket will be full again, the least recently used first.
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def require(self, key: Hashable, rate: int, burst: int, now: float, whose: str) -> None:
        full_at = self._full_at
        while full_at and next(iter(full_at.values())) <= now:
            full_at.popitem(last=False)
        refill_seconds = max(full_at.get(key, now) - now, 0) + 1 / rate
        if (wait := refill_seconds - burst / rate) > 1e-6:
            message = f"{whose} is limited to {rate} calls a second."
            raise Refusal(Code.rate_limited, message, retry_after=wait)
        full_at[key] = now + refill_seconds
        full_at.move_to_end(key)


class StreamBudget:
    """Open streams of every kind, for each credential and for the server."""

    def __init__(self, per_credential: int, per_server: int) -> None:
        self._per_credential = per_credential
        self.per_server = per_server
        self._held: Counter[str] = Counter()
        self.in_use = 0

    def take(self, credential: str) -> None:
        if self._held[credential] >= self._per_credential:
            raise self._refusal(f"This credential already has {self._per_credential} streams open.")
        if self.in_use >= self.per_server:
            raise self._refusal(f"The server already has {self.per_server} streams open.")
        self._held[credential] += 1
        self.in_use += 1

    def give_back(self, credential: str) -> None:
        self.in_use -= 1
        self._held[credential] -= 1
        if not self._held[credential]:
            del self._held[credential]

    @staticmethod
    def _refusal(reason: str) -> Refusal:
        message = f"{reason} Close one, or poll instead."
        return Refusal(Code.stream_limit, message, retry_after=_STREAM_RETRY_SECONDS)
