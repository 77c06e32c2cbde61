"""How much a check may use."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from edge.client.runner.processes import Usage

_TIMEOUT_SECS, _MAX_PIDS = 600, 4096


class Limits(NamedTuple):
    timeout_secs: int
    memory_mb: int
    cpu_secs: int
    max_pids: int

    def broken_by(self, usage: Usage) -> str:
        if usage.memory_mb > self.memory_mb:
            return f"stopped for using more than {self.memory_mb} MiB of memory"
        if usage.cpu_secs > self.cpu_secs:
            return f"stopped for using more than {self.cpu_secs} s of processor time"
        return ""


def limits_of(run: Mapping[str, Any]) -> Limits:
    """From a RunSpec, where 0 leaves a limit to the runner."""
    timeout_secs = run["timeout_secs"] or _TIMEOUT_SECS
    machine_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
    return Limits(
        timeout_secs,
        run["memory_mb"] or machine_mb // 2,
        run["cpu_secs"] or timeout_secs * (os.cpu_count() or 1),
        run["max_pids"] or _MAX_PIDS,
    )
