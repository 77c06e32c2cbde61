"""Counts kept in plain numbers, which cost a request next to nothing. A scrape reads them."""

from bisect import bisect_left
from collections import Counter, defaultdict

# From a check, which takes under a millisecond, to a long poll.
BOUNDS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Timings:
    __slots__ = ("counts", "seconds")

    def __init__(self) -> None:
        self.counts = [0] * (len(BOUNDS_SECONDS) + 1)  # the last is for what took longer
        self.seconds = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS_SECONDS, seconds)] += 1
        self.seconds += seconds


class Tallies:
    """Every key is one of the server's own words, so a client cannot make them grow."""

    def __init__(self) -> None:
        # By method, route and status.
        self.requests: defaultdict[tuple[str, str, int], Timings] = defaultdict(Timings)
        self.refusals: Counter[str] = Counter()
        self.certificate_expires: float | None = None  # in Unix seconds
