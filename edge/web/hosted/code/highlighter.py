"""Hands highlighting to a process that starts on first use and ends when idle.

A thread would not do: a lexer's pattern can run for minutes on one odd line, holding the GIL,
and only a signal stops it. The lexers' memory also goes back when the process ends.
"""

import logging
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import orjson
import trio

from edge.web.hosted.code.jobs import Job
from edge.web.hosted.code.markup import unlexed

log = logging.getLogger("signalbox.web")

_COMMAND = (sys.executable, "-I", "-m", "edge.web.hosted.code.worker")
_IDLE_SECONDS = 120  # a new start costs a page about 0.2 s
_STUCK_SECONDS = 20


class Highlighter:
    def __init__(
        self, command: Sequence[str] = _COMMAND, idle_seconds: float = _IDLE_SECONDS
    ) -> None:
        self._command, self._idle_seconds = command, idle_seconds
        self._one_at_a_time = trio.CapacityLimiter(1)
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._timer: threading.Timer | None = None

    async def __call__(self, *jobs: Job) -> list[Any]:
        if not jobs:
            return []
        return await trio.to_thread.run_sync(self._results, jobs, limiter=self._one_at_a_time)

    def stop(self) -> None:
        with self._lock:
            self._end_process()

    def _results(self, jobs: Sequence[Job]) -> list[Any]:
        with self._lock:
            try:
                return self._ask(jobs)
            except (OSError, orjson.JSONDecodeError) as error:
                log.warning("highlighting failed, so a page has no colour: %s", error)
                self._end_process()
        return [job.run(unlexed) for job in jobs]

    def _ask(self, jobs: Sequence[Job]) -> list[Any]:
        if not self._process:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, env={})
        process = self._process
        assert process.stdin
        assert process.stdout
        self._after(_STUCK_SECONDS, process.kill)
        process.stdin.write(orjson.dumps([tuple(job) for job in jobs]) + b"\n")
        process.stdin.flush()
        results: list[Any] = orjson.loads(process.stdout.readline())
        self._after(self._idle_seconds, self.stop)
        return results

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, action)
        self._timer.daemon = True
        self._timer.start()

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


highlight = Highlighter()
