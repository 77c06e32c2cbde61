"""The processes of one sandbox, seen from outside it through its first."""

import os
import re
import signal
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARED_OUT = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_OWN_AND_REAPED_TICKS = slice(11, 15)
_FOLDER = os.O_RDONLY | os.O_DIRECTORY


class Usage(NamedTuple):
    cpu_secs: float = 0
    memory_mb: float = 0


class Processes:
    def __init__(self, first_pid: int) -> None:
        self._pid = first_pid
        # This goes on naming the same process when its number has passed to another.
        self._first = os.open(f"/proc/{first_pid}", _FOLDER)

    def usage(self, memory_limit_mb: int) -> Usage:
        """Memory is exact only above the limit."""
        try:
            proc = os.open("root/proc", _FOLDER, dir_fd=self._first)
        except OSError as error:
            if isinstance(error, PermissionError) and self._is_alive():
                raise
            return Usage()
        try:
            # Until the sandbox is built, its first process still sees the host's.
            is_own = os.fstat(proc).st_dev != Path("/proc").stat().st_dev
            return _usage_in(proc, memory_limit_mb) if is_own else Usage()
        finally:
            os.close(proc)

    def end(self) -> None:
        """Returns when none is left: the kernel ends the others before the first."""
        if self._is_alive():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        while self._is_alive():
            time.sleep(0.001)
        os.close(self._first)

    def _is_alive(self) -> bool:
        return _stat(self._first, ".")[:1] not in ([], [b"Z"], [b"X"])


def _usage_in(proc: int, memory_limit_mb: int) -> Usage:
    pids = [name for name in os.listdir(proc) if name.isdigit()]
    ticks = sum(int(count) for pid in pids for count in _stat(proc, pid)[_OWN_AND_REAPED_TICKS])
    kilobytes = {
        pid: sum(map(int, _RESIDENT.findall(_read(proc, f"{pid}/status")))) for pid in pids
    }
    if sum(kilobytes.values()) > memory_limit_mb * 1024:
        # Forked processes share pages. Counting each page once is too slow to do every time.
        for pid in pids:
            if shares := _SHARED_OUT.findall(_read(proc, f"{pid}/smaps_rollup")):
                kilobytes[pid] = sum(map(int, shares))
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), sum(kilobytes.values()) / 1024)


def _stat(folder: int, pid: str) -> list[bytes]:
    """The fields after the name, which may itself hold spaces and brackets."""
    return _read(folder, f"{pid}/stat").rpartition(b")")[2].split()


def _read(folder: int, path: str) -> bytes:
    try:
        with open(path, "rb", 0, opener=partial(os.open, dir_fd=folder)) as file:
            return file.readall()
    except OSError:
        return b""  # it has just ended
