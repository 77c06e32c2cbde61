"""What the launcher runs: hands one call to the warm process, or else runs it in place.

The agent waits for every import here, so the usual path has only the interpreter's own modules.
A failure exits non-zero, and the registered line then prints the dialect's neutral answer.
"""

import _socket
import _thread
import marshal
import sys
import time

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

# Agents are told to allow a hook 5 seconds.
HOOK_SECONDS = 4.5
# The hook's own deadline comes this much sooner, so that its answer has time to arrive.
ANSWER_SECONDS = 0.25
MAX_INPUT_BYTES = 32 * 1024 * 1024

_STDIN_SECONDS = 1.0
_STDIN_PAUSE_SECONDS = 0.1
_CONNECT_TRIES = 5

# Home, arguments, environment, stdin and folder.
_Call = tuple[str, list[str], dict[bytes, bytes], bytes, str]


def main() -> None:
    deadline = time.monotonic() + HOOK_SECONDS
    # This home beats any in the environment, which an agent may have filled from a clone's `.env`.
    home, *arguments = sys.argv[1:]
    cwd, name = current_folder(), "" if sys.platform == "win32" else _process_name()
    # First, so that the warm process wakes and gets ready while the input is read.
    connection = _reach(home, name) if name else None
    stdin = read_stdin()
    call = home, arguments, system.environ, stdin, cwd
    answer = _ask(connection, name, call, deadline) if connection else None
    if answer is None:
        answer = _run_in_place(home, arguments, stdin, cwd, deadline)
    sys.stdout.buffer.write(answer)
    sys.stdout.buffer.flush()
    system._exit(0)


def read_stdin() -> bytes:
    """All of it or, if the agent leaves it open, what has come by the time that it pauses."""
    received = bytearray()
    finished = _thread.allocate_lock()
    finished.acquire()

    def read() -> None:
        try:
            while chunk := system.read(0, 1 << 16):
                if len(received) <= MAX_INPUT_BYTES:
                    received.extend(chunk)
        except OSError:
            pass
        finished.release()

    _thread.start_new_thread(read, ())
    deadline, seen = time.monotonic() + _STDIN_SECONDS, 0
    while not finished.acquire(timeout=_STDIN_PAUSE_SECONDS) and time.monotonic() < deadline:
        if len(received) == seen and received[-8:].rstrip().endswith(b"}"):
            break
        seen = len(received)
    return bytes(received)


def current_folder() -> str:
    try:
        return system.getcwd()
    except FileNotFoundError:
        return "/"


def _reach(home: str, name: str) -> _socket.socket | None:
    try:
        return _connect(name) if _enter_private_folder(f"{home}/run") else None
    except OSError:
        return None


def _ask(connection: _socket.socket, name: str, call: _Call, deadline: float) -> bytes | None:
    """None if the warm process is outdated or has died."""
    try:
        seconds = deadline - time.monotonic()
        connection.settimeout(seconds)
        connection.sendall(marshal.dumps((*call, seconds - ANSWER_SECONDS)))
        connection.shutdown(_socket.SHUT_WR)
        reply = b""
        while chunk := connection.recv(1 << 16):
            reply += chunk
        answer: bytes = marshal.loads(reply)
    except TimeoutError:
        system.unlink(f"{name}.sock")  # it is stuck, and no later call should wait for it
        raise
    except (OSError, EOFError):
        return None
    return answer


def _enter_private_folder(folder: str) -> bool:
    """From inside, the socket's path is short enough however deep the home is."""
    try:
        system.chdir(folder)
    except FileNotFoundError:
        system.mkdir(folder, 0o700)
        system.chdir(folder)
    status = system.stat(".")
    return status.st_uid == system.geteuid() and not status.st_mode & 0o077


def _process_name() -> str:
    """One home may serve several installations, hosts and containers. Each has its own process."""
    place = [sys.executable, __file__, system.uname().nodename]
    for namespace in ("net", "mnt"):
        try:
            place.append(system.readlink(f"/proc/self/ns/{namespace}"))
        except OSError:
            break
    # A remainder by a large prime tells these apart, and hashlib is slow to import.
    return f"{int.from_bytes(ascii(place).encode()) % (2**64 - 59):x}"


def _connect(name: str) -> _socket.socket:
    for attempt in range(_CONNECT_TRIES):
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(HOOK_SECONDS)
        if connection.connect_ex(f"{name}.sock") == 0:
            return connection
        from edge.client.hook.starting import start_warm_process

        start_warm_process(name)
        time.sleep(0.005 * attempt)  # another call may be starting it
    raise ConnectionRefusedError


def _run_in_place(
    home: str, arguments: list[str], stdin: bytes, cwd: str, deadline: float
) -> bytes:
    import os
    import site

    from edge.client.lean_imports import load_httpx

    site.main()
    load_httpx()
    from edge.client.hook.run import run_hook

    environ = {**os.environ, "AGENTMASH_HOME": home}
    seconds = deadline - time.monotonic() - ANSWER_SECONDS
    return run_hook(arguments, environ, stdin, cwd=cwd, seconds=seconds).encode(errors="replace")
