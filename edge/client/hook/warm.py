"""The warm process: runs the hook for this user's shims, so that none waits for imports.

It ends when it is idle or large, when its code has changed, or when its socket is removed.
"""

import gc
import marshal
import os
import resource
import site
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

from edge.client import threads
from edge.client.hook.background import Background
from edge.client.lean_imports import load_httpx
from edge.client.stamps import Stamp, stamp_of

IDLE_SECONDS = 30 * 60
# Parsing one huge file can take more, and a process does not give that memory back.
MAX_BYTES = 80 * 10**6

_TICK_SECONDS = 0.25
_READ_SECONDS = 5
_FINISH_SECONDS = 8
# The default, 5 ms, is how long a background job could hold up each step of an answer.
_SWITCH_SECONDS = 0.0005


def main() -> None:
    listener, lock = map(int, sys.argv[1:])
    for descriptor in (listener, lock):
        os.set_inheritable(descriptor, False)
    site.main()
    load_httpx()
    sys.setswitchinterval(_SWITCH_SECONDS)
    serve(socket.socket(fileno=listener))
    os._exit(0)


def serve(
    listener: socket.socket, idle_seconds: float = IDLE_SECONDS, max_bytes: int = MAX_BYTES
) -> None:
    from edge.client.changes import recent
    from edge.client.hook.run import run_hook

    gc.freeze()  # or each full collection would walk every imported module
    background = Background()
    hook = partial(run_hook, background=background)
    path = listener.getsockname()
    code = _Code()
    calls: list[Future[None]] = []
    last_call = time.monotonic()
    listener.settimeout(_TICK_SECONDS)
    while stamp_of(path) and time.monotonic() < last_call + idle_seconds:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            if _peak_bytes() > max_bytes:
                break
            continue
        if code.has_changed():
            connection.close()  # the shim runs this call in place, on the new code
            break
        last_call = time.monotonic()
        calls = [call for call in calls if not call.done()]
        calls.append(threads.start(partial(_answer, connection, hook)))
        calls[-1].add_done_callback(lambda _: recent.make_room())

    with suppress(OSError):
        Path(path).unlink()
    listener.close()
    deadline = time.monotonic() + _FINISH_SECONDS
    wait(calls, _FINISH_SECONDS)
    background.wait(deadline - time.monotonic())


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _answer(connection: socket.socket, hook: Callable[..., str]) -> None:
    # A shim that was killed needs no answer.
    with connection, connection.makefile("rb") as request, suppress(OSError, EOFError):
        connection.settimeout(_READ_SECONDS)
        home, arguments, variables, stdin, cwd, seconds = marshal.loads(request.read())
        environ = {os.fsdecode(name): os.fsdecode(value) for name, value in variables.items()}
        environ["AGENTMASH_HOME"] = home
        answer = hook(arguments, environ, stdin, cwd=cwd, seconds=seconds)
        connection.sendall(marshal.dumps(answer.encode(errors="replace")))


class _Code:
    """The files of our own modules, as they were when each was first seen loaded."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._modules_seen = 0
        self.has_changed()

    def has_changed(self) -> bool:
        if len(sys.modules) != self._modules_seen:
            self._modules_seen = len(sys.modules)
            for name, module in list(sys.modules.items()):
                if name.startswith("edge.") and module.__file__:
                    self._stamps.setdefault(module.__file__, stamp_of(module.__file__))
        return any(stamp_of(path) != stamp for path, stamp in self._stamps.items())
