"""Runs one check in bubblewrap, and holds it to its limits."""

import json
import os
import re
import resource
import select
import signal
import stat
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

from edge.client.runner import disk
from edge.client.runner.bubblewrap import Bubblewrap
from edge.client.runner.errors import Abandoned, Fault, Unsuited
from edge.client.runner.layout import Layout
from edge.client.runner.limits import Limits, limits_of
from edge.client.runner.processes import Processes
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json

# JSON spells a byte with six at most, so a result stays within its 256 KiB.
OUTPUT_BYTES = 40 * 1024
KERNEL_COUNTERS = Path("/proc/vmstat")
# A check can be over a limit for two of these. Each look costs about 0.1 ms a process.
_LOOK_SECONDS = 0.1
_CRLF_SCRIPT = re.compile(rb"#![^\n]*\r\n")


class Result(NamedTuple):
    verdict: str
    exit_code: int | None  # None if the runner stopped it
    duration_ms: int
    output: str
    truncated: bool
    reason: str


class _Output:
    """The end of what a check wrote."""

    def __init__(self, pipe: FileIO) -> None:
        self.pipe, self.truncated, self._end = pipe, False, b""

    def read(self) -> bool:
        piece = self.pipe.read(2**16)
        self.truncated |= len(self._end) + len(piece) > OUTPUT_BYTES
        self._end = (self._end + piece)[-OUTPUT_BYTES:]
        return bool(piece)

    def __str__(self) -> str:
        return self._end.decode(errors="replace").replace("\0", "\ufffd")  # the server takes no NUL


class Sandbox:
    def __init__(self, layout: Layout) -> None:
        self.layout, self._bubblewrap = layout, Bubblewrap()
        self.owner = self._bubblewrap.owner

    def try_out(self, scratch: Path) -> None:
        """Raises Unsuited unless a check can really be run here."""
        if os.statvfs(scratch).f_flag & os.ST_NOEXEC:
            raise Unsuited(f"{scratch} is mounted noexec, so a tree's own programs could not run")
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            checkout = Path(folder, "checkout")
            checkout.mkdir()
            os.chown(checkout, *self.owner)
            run = to_json(pb.RunSpec(argv=["sleep", str(_LOOK_SECONDS)], timeout_secs=30))
            try:
                result = self.run(run, checkout, Path(folder), threading.Event())
                trouble = "" if result.verdict == "pass" else f"{result.reason} {result.output}"
            except (Fault, OSError) as fault:
                trouble = str(fault)
        if trouble:
            raise Unsuited(
                f"the sandbox does not work here, so no check can be run: {trouble}. It needs "
                "user namespaces that any user may make, and a /proc with nothing masked"
            )

    def run(
        self, run: Mapping[str, Any], checkout: Path, scratch: Path, abandon: threading.Event
    ) -> Result:
        """`run` is a RunSpec. The check may change `checkout`, and fill the empty `scratch`."""
        limits, kills_before, began = limits_of(run), _kills_for_memory(), time.monotonic()
        with self._started(run, limits, checkout, scratch) as (processes, status, output):
            breach = _watch(processes, status, output, limits, scratch, abandon)
            ending = b"" if breach else status.readall()
        duration_ms = round((time.monotonic() - began) * 1000)
        # Bubblewrap gives an exit code only if the check's own program was started.
        exit_code = next((int(n) for n in re.findall(rb'"exit-code": (\d+)', ending)), None)
        if exit_code:
            disk.require_space(scratch)
            if _kills_for_memory() != kills_before:
                raise Fault("the runner's machine ran out of memory during the check")
        if exit_code is not None:
            reason = _in_words(exit_code)
        elif not (reason := breach or _broken_in(checkout, run["argv"][0])):
            raise _not_run(output)
        verdict = "pass" if exit_code == 0 else "fail"
        return Result(verdict, exit_code, duration_ms, str(output), output.truncated, reason)

    @contextmanager
    def _started(
        self, run: Mapping[str, Any], limits: Limits, checkout: Path, scratch: Path
    ) -> Iterator[tuple[Processes, FileIO, _Output]]:
        """Afterwards none of its processes is left, and the output is whole."""
        mounts = self.layout.mounts(run["image"], run["network"], checkout, scratch, self.owner)
        variables = self.layout.environment() | run["env"]
        with ExitStack() as stack:
            (status, status_end), (gate_end, gate), (said, said_end) = (
                _pipe(stack) for _ in range(3)
            )
            os.fchown(said.fileno(), *self.owner)  # or the check could not open /dev/stderr
            output, passed = _Output(said), (status_end.fileno(), gate_end.fileno())
            with status_end, said_end:
                child = subprocess.Popen(
                    self._bubblewrap.command(
                        run["argv"], variables, mounts, run["network"], *passed
                    ),
                    env={},
                    stdin=subprocess.DEVNULL,
                    stdout=said_end,
                    stderr=said_end,
                    pass_fds=passed,
                    start_new_session=True,
                    umask=0o022,
                )
            with ExitStack() as running:
                running.callback(child.wait)
                running.callback(os.killpg, child.pid, signal.SIGKILL)
                processes = None
                with suppress(ValueError, FileNotFoundError, ProcessLookupError):
                    first_pid = json.loads(status.readline())["child-pid"]
                    processes = Processes(first_pid)
                    running.callback(processes.end)
                if is_started := processes and self._limit(first_pid, limits):
                    gate.write(b"1")
                    yield processes, status, output
            while output.read():
                pass
            if not is_started:
                raise _not_run(output)

    def _limit(self, first_pid: int, limits: Limits) -> bool:
        """False if the sandbox has ended already."""
        _, ceiling = resource.getrlimit(resource.RLIMIT_NPROC)
        most = limits.max_pids if ceiling < 0 else min(limits.max_pids, ceiling - 1)
        command = self._bubblewrap.limiting(first_pid, most)
        done = subprocess.run(command, env={}, capture_output=True, text=True, check=False)
        if done.returncode and "No such process" not in done.stderr:
            raise Fault(f"the check's limits could not be set: {done.stderr.strip()}")
        with suppress(OSError):  # asks the kernel to end the check before the runner or a server
            Path(f"/proc/{first_pid}/oom_score_adj").write_text("1000")
        return not done.returncode


def _pipe(stack: ExitStack) -> tuple[FileIO, FileIO]:
    reading, writing = os.pipe()
    return stack.enter_context(FileIO(reading)), stack.enter_context(FileIO(writing, "w"))


def _watch(
    processes: Processes,
    status: FileIO,
    output: _Output,
    limits: Limits,
    scratch: Path,
    abandon: threading.Event,
) -> str:
    """Waits for the check to end. Returns early, saying why, if it breaks a limit."""
    deadline, next_look = time.monotonic() + limits.timeout_secs, time.monotonic() + _LOOK_SECONDS
    watched, suspected = [status, output.pipe], ""
    while True:
        ready, _, _ = select.select(watched, [], [], max(0, next_look - time.monotonic()))
        if status in ready:
            return ""
        if ready and not output.read():
            watched.remove(output.pipe)
        if time.monotonic() < next_look:
            continue
        if abandon.is_set():
            raise Abandoned
        disk.require_space(scratch)
        if time.monotonic() > deadline:
            return f"stopped after its timeout of {limits.timeout_secs} s"
        breach = limits.broken_by(processes.usage(limits.memory_mb))
        # One look can count a process twice, if it forks or is reaped meanwhile.
        if breach and suspected:
            return breach
        suspected = breach
        next_look = time.monotonic() + _LOOK_SECONDS


def _kills_for_memory() -> list[str]:
    return re.findall(r"^oom_kill (\d+)", KERNEL_COUNTERS.read_text(), re.MULTILINE)


def _in_words(exit_code: int) -> str:
    named = {128 + number: f" ({number.name})" for number in signal.Signals}
    return f"exited with {exit_code}{named.get(exit_code, '')}"


def _broken_in(checkout: Path, program: str) -> str:
    """That a program of the tree's own cannot start is the tree's failure, not the runner's."""
    if "/" not in program or program.startswith("/"):
        return ""
    with suppress(FileNotFoundError, NotADirectoryError):
        mode = (checkout / program).lstat().st_mode
        if mode & stat.S_IXUSR and not stat.S_ISDIR(mode):
            is_crlf = _CRLF_SCRIPT.match(_start_of(checkout, program))
            return f"{program[:500]} cannot start: it has Windows line endings" if is_crlf else ""
    return f"the tree has no executable file {program[:500]}"


def _start_of(checkout: Path, name: str) -> bytes:
    """Nothing, if a link leads out of the tree."""
    path = Path(os.path.realpath(checkout / name))
    if not (path.is_relative_to(checkout.resolve()) and path.is_file()):
        return b""
    with path.open("rb") as file:
        return file.read(256)


def _not_run(output: _Output) -> Fault:
    said = [line for line in str(output).splitlines() if line.startswith(("bwrap:", "setpriv:"))]
    cause = said[-1] if said else "its sandbox was killed"
    if re.match(r"bwrap: execvp .*: No such file", cause):
        cause += ". Checks lack that program on their PATH, or the one on its #! line"
    return Fault(f"the check did not run to its end: {cause}")
