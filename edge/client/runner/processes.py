"""The processes of one sandbox, seen from outside it through its first."""

import os
import re
import signal
import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple

_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", re.MULTILINE)
_SHARED_OUT = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_OWN_AND_REAPED_TICKS = slice(11, 15)


class Usage(NamedTuple):
    cpu_secs: float = 0
    memory_mb: float = 0


class Processes:
    def __init__(self, first_pid: int) -> None:
        self._pid = first_pid
        # This goes on naming the same process when its number has passed to another.
        self._folder = os.open(f"/proc/{first_pid}", os.O_RDONLY | os.O_DIRECTORY)

    def usage(self, memory_limit_mb: int) -> Usage:
        """Memory is exact only above the limit. Raises OSError once the sandbox has ended."""
        listing = os.open("root/proc", os.O_RDONLY | os.O_DIRECTORY, dir_fd=self._folder)
        try:
            places = [f"root/proc/{name}" for name in os.listdir(listing) if name.isdigit()]  # noqa: PTH208
        finally:
            os.close(listing)
        ticks = sum(int(n) for place in places for n in self._stat(place)[_OWN_AND_REAPED_TICKS])
        kilobytes = {place: self._resident(place) for place in places}
        if sum(kilobytes.values()) > memory_limit_mb * 1024:
            # Forked processes share pages. Counting each page once is too slow to do every time.
            for place in places:
                if shares := _SHARED_OUT.findall(self._read(f"{place}/smaps_rollup")):
                    kilobytes[place] = sum(map(int, shares))
        return Usage(ticks / os.sysconf("SC_CLK_TCK"), sum(kilobytes.values()) / 1024)

    def end(self) -> None:
        """Returns when none is left: the kernel ends the others before the first."""
        if self._is_alive():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        while self._is_alive():
            time.sleep(0.001)
        os.close(self._folder)

    def _is_alive(self) -> bool:
        return self._stat(".")[:1] not in ([], [b"Z"], [b"X"])

    def _resident(self, place: str) -> int:
        return sum(map(int, _RESIDENT.findall(self._read(f"{place}/status"))))

    def _stat(self, place: str) -> list[bytes]:
        """The fields after the name, which may itself hold spaces and brackets."""
        return self._read(f"{place}/stat").rpartition(b")")[2].split()

    def _read(self, path: str) -> bytes:
        try:
            with open(path, "rb", 0, opener=partial(os.open, dir_fd=self._folder)) as file:
                return file.readall()
        except OSError:
            return b""  # it has just ended
