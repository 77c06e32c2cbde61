"""Starts the warm process. It holds a lock for as long as it lives, so there is only one."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from edge.client import installation

if sys.platform != "win32":
    import fcntl

_BACKLOG = 128
# Libraries read variables such as SSL_CERT_FILE and TMPDIR by themselves, and would apply the
# first caller's to everyone. So the process gets only what Python may need in order to start.
_TO_START = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# Each call has its own threads, and glibc would let a heap for each grow apart.
_ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}


def python_command(module: str) -> list[str]:
    """Runs a hook module's `main`, importing nothing from the checkout or from PYTHONPATH."""
    installed_in = installation.lasting(Path(__file__).parents[3])
    code = (
        f"import sys; sys.path.append({installed_in!a}); "
        f"from edge.client.hook.{module} import main; main()"
    )
    return [installation.python(), "-I", "-S", "-X", "utf8", "-c", code]


def start_warm_process(name: str) -> None:
    """Does nothing if one is running. Its socket and its lock go in the current folder.

    The socket listens before the process starts, so calls that come meanwhile wait their turn.
    """
    path = Path(f"{name}.sock")
    with Path(f"{name}.lock").open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        if not _take(lock.fileno()):
            return
        path.unlink(missing_ok=True)
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(_BACKLOG)
        subprocess.Popen(
            [*python_command("warm"), str(listener.fileno()), str(lock.fileno())],
            # An agent may wait for the hook's pipes to close.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=(listener.fileno(), lock.fileno()),
            env={name: os.environ[name] for name in _TO_START if name in os.environ} | _ONE_HEAP,
            start_new_session=True,
        )


def is_running(lock_path: Path) -> bool:
    try:
        with lock_path.open("rb") as lock:
            return not _take(lock.fileno())
    except FileNotFoundError:
        return False


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
