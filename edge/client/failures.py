"""A short log of what went wrong, since hooks fail in silence. `status` and `doctor` show it."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from edge.client.home import Home
from edge.common.cleaning import scrub_line
from edge.common.times import now_ms

_LOG = "log/reports.jsonl"
_OLDER_LOG = "log/reports.1.jsonl"
_LOG_BYTES = 64 * 1024


class Failure(NamedTuple):
    ts: int  # epoch milliseconds
    what: str
    why: str


def record(home: Home, what: str, why: str) -> None:
    """Never raises. Each line is one append, so processes need no lock."""
    failure = Failure(now_ms(), scrub_line(what, 200), scrub_line(why, 500))
    with suppress(OSError):
        path = home.place_for(_LOG)
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.write(json.dumps(failure._asdict()).encode() + b"\n")
            is_full = log.tell() > _LOG_BYTES
        # Another process may have begun a new log since.
        if is_full and path.stat().st_size > _LOG_BYTES:
            path.replace(home.path / _OLDER_LOG)


def recent(home: Home, limit: int = 100) -> list[Failure]:
    """The newest failures, oldest first."""
    lines: list[bytes] = []
    for name in (_OLDER_LOG, _LOG):
        with suppress(OSError):
            lines += (home.path / name).read_bytes().splitlines()
    return [failure for line in lines if (failure := _parsed(line))][-limit:]


def _parsed(line: bytes) -> Failure | None:
    try:
        saved = json.loads(line)
        return Failure(int(saved["ts"]), str(saved["what"]), str(saved["why"]))
    except (ValueError, KeyError, TypeError):
        return None
