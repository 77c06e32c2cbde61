"""The runner's use of the disk, which it may share with the server."""

import shutil
import subprocess
from pathlib import Path

from edge.client.runner.errors import Fault

# More than a check can write between two looks at it, yet little enough for a small disk.
RESERVE_BYTES = 512 * 2**20


def require_space(folder: Path, wanted_bytes: int = 0) -> None:
    if shutil.disk_usage(folder).free - wanted_bytes < RESERVE_BYTES:
        raise Fault(f"the runner's disk is down to its last {RESERVE_BYTES // 2**20} MiB")


def remove(path: Path) -> None:
    """Whatever a check left: folders nested too deep for Python, or closed to their owner."""
    if path.exists() and _quietly("rm", "-rf", "--", path):
        _quietly("chmod", "-R", "u+rwX", "--", path)
        if _quietly("rm", "-rf", "--", path):
            raise Fault(f"the runner cannot remove {path}")


def _quietly(*command: str | Path) -> int:
    return subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode
