"""What the server has promised, and the rules by which that is judged."""

from collections import Counter
from statistics import median
from typing import NamedTuple

MB = 10**6


class Faults(Counter):
    """Counts each kind, and keeps the first of each as its example."""

    def __init__(self):
        super().__init__()
        self.examples = {}

    def note(self, kind, example):
        self[kind] += 1
        if kind not in self.examples:
            self.examples[kind] = str(example)[:300]
            print(f"FAULT {kind}: {self.examples[kind]}", flush=True)


class Feed:
    """A room's or a repository's numbered frames. A frame is known by its `mark`."""

    def __init__(self, path, headers, faults):
        self.path, self.headers, self._faults = path, headers, faults
        self.acknowledged = {}  # mark: its id, if the answer gave one
        self.delivered = {}  # id: mark
        self.last_id = 0

    def deliver(self, after, frame_id, mark):
        """A reader whose last frame was `after` has been given this one."""
        if frame_id != after + 1:
            kind = "a gap" if frame_id > after else "a repeat"
            self._faults.note(f"a stream had {kind}", f"{frame_id} came after {after}")
        if self.delivered.setdefault(frame_id, mark) != mark:
            self._faults.note("an id was used twice", f"{self.delivered[frame_id]}, then {mark}")
        self.last_id = max(self.last_id, frame_id)

    def compare(self, stored):
        """`stored` is the whole feed, as the server replays it at the end: a mark for each id."""
        ids = {mark: frame_id for frame_id, mark in stored.items()}
        for mark, frame_id in self.acknowledged.items():
            if mark not in ids or frame_id not in (None, ids[mark]):
                self._faults.note("an acknowledged write was lost", mark)
        for mark, times in Counter(stored.values()).items():
            if times > 1 and mark in self.acknowledged:
                self._faults.note("a write was stored twice", mark)
        for frame_id, mark in self.delivered.items():
            if stored.get(frame_id) != mark:
                self._faults.note("a delivered frame was lost", mark)


class Sample(NamedTuple):
    descriptors: int  # beyond one for each open stream
    memory: int  # resident
    wal: int


# For each: what sums up a stretch of samples, and the growth that still counts as flat.
_FLAT = {
    "descriptors": (median, lambda before: 20),
    "memory": (median, lambda before: before * 0.05),
    "wal": (max, lambda before: 2 * MB),
}


def judge_growth(samples, faults):
    """The last third against the middle one, since caches fill in the first. Gives all three."""
    third, levels = len(samples) // 3, {}
    for name, (summary, slack) in _FLAT.items():
        values = [getattr(sample, name) for sample in samples]
        parts = values[:third], values[third:-third], values[-third:]
        _, before, after = levels[name] = [summary(part) for part in parts]
        if after > before + slack(before):
            faults.note(f"{name} grew", f"from {before} to {after}")
    return levels
