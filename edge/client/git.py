"""Runs Git in a working tree, whatever repository the caller's own environment points at."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from subprocess import PIPE

from edge.client import threads

# Other work, to do while Git starts.
Meanwhile = Callable[[], object] | None

# These say where the person's own Git and its settings are, their global ignore file among them.
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_SET = {
    "GIT_OPTIONAL_LOCKS": "0",  # the person's own `git commit` must never find the index locked
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",  # keeps an older Git's partial clone off the network too
    "LC_ALL": "C",
}


def run_git(
    root: Path,
    environ: Mapping[str, str],
    arguments: Sequence[str],
    timeout: float,
    stdin: bytes | None = None,
    meanwhile: Meanwhile = None,
) -> subprocess.CompletedProcess[bytes] | None:
    """None if Git could not be started, or did not end in time."""
    if timeout <= 0:
        return None
    kept = {k: v for k, v in environ.items() if not k.startswith("GIT_") or k in _KEPT}
    command = ["git", "-C", str(root), *arguments]
    try:
        git = subprocess.Popen(command, env=kept | _SET, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except (OSError, ValueError):
        return None
    # Given a timeout, `communicate` polls for the exit, which adds a millisecond or more.
    running = threads.start(partial(git.communicate, stdin))
    try:
        if meanwhile:
            meanwhile()
        printed = running.result(timeout)
    except TimeoutError:
        return None
    finally:
        git.kill()  # if it is still running
    return subprocess.CompletedProcess(command, git.returncode, *printed)
