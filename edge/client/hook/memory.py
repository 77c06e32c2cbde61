"""What the hook remembers between calls: a small private file for each session and checkout.

It is on disk, so a call that runs in place knows what the warm process knew. Losing one costs
only a repeated note, so nothing is synced.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edge.client.home import Home, file_name_for
from edge.common.times import DAY, SECOND

if sys.platform != "win32":
    import fcntl

_KEPT = 2 * DAY
_ONE_THREAD = threading.Lock()


class Memory:
    def __init__(self, home: Home, *subject: str) -> None:
        self._path = _folder(home) / f"{file_name_for(*subject)}.json"

    @contextmanager
    def open(self) -> Iterator[dict[str, Any]]:
        """Saves what the block changed. Other calls wait for it, so it must not be slow."""
        with _ONE_THREAD, os.fdopen(self._descriptor(), "r+b") as file:
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_EX)
            stored = file.read()
            try:
                facts = json.loads(stored)
            except ValueError:
                facts = {}
            yield facts
            if (changed := json.dumps(facts).encode()) != stored:
                file.seek(0)
                file.write(changed)
                file.truncate()

    def exists(self) -> bool:
        return self._path.exists()

    def read(self) -> dict[str, Any]:
        with self.open() as facts:
            return facts

    def update(self, **changed: object) -> None:
        with self.open() as facts:
            facts.update(changed)

    def _descriptor(self) -> int:
        flags = os.O_RDWR | os.O_CREAT
        try:
            return os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            for folder in (self._path.parent.parent, self._path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return os.open(self._path, flags, 0o600)


def fresh(entries: dict[str, Any], since: int) -> dict[str, Any]:
    """Those whose `ts` is later."""
    return {key: entry for key, entry in entries.items() if entry["ts"] > since}


def forget_old(home: Home, now: int) -> None:
    for path in _folder(home).glob("*.json"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime * SECOND < now - _KEPT:
                path.unlink()


def _folder(home: Home) -> Path:
    return home.path / "sessions"
