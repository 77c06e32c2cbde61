"""Serves clones and fetches, by `git upload-pack`."""

import os
import signal
import subprocess
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import trio

from storage.git import program

_PIECE_BYTES = 2**16  # what a pipe holds
_SETTINGS = [
    # Partial clones. The other filters can be made to cost far more than a whole clone.
    ("uploadpack.allowFilter", "true"),
    ("uploadpackfilter.allow", "false"),
    *((f"uploadpackfilter.{kind}.allow", "true") for kind in ("blob:none", "blob:limit", "tree")),
    ("uploadpack.allowAnySHA1InWant", "true"),  # as Git's protocol 2 and Object.Get do anyway
    ("pack.windowMemory", "64m"),
]


class BadFetch(Exception):
    """The message is Git's."""


async def upload_pack(
    git_dir: Path, version: int, hidden_refs: Sequence[str], request: bytes | None
) -> AsyncGenerator[bytes, None]:
    """The answer to a request or, with none, the advertisement. Closing this ends the process."""
    settings = [*_SETTINGS, *(("uploadpack.hideRefs", name) for name in hidden_refs)]
    extra = {"GIT_PROTOCOL": f"version={version}", "GIT_CONFIG_COUNT": str(len(settings))}
    for number, (name, setting) in enumerate(settings):
        extra |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": setting}
    mode = ["--stateless-rpc", *(["--advertise-refs"] if request is None else [])]

    # Files, since with pipes Git and this task could each wait for the other.
    with TemporaryFile() as asked, TemporaryFile() as complaints:
        os.pwrite(asked.fileno(), request or b"", 0)
        process = await trio.lowlevel.open_process(
            [program.executable(), "upload-pack", "--strict", *mode, "--", git_dir],
            stdin=asked,
            stdout=subprocess.PIPE,
            stderr=complaints,
            env=program.environment(git_dir, extra),
            process_group=0,
        )
        assert process.stdout
        try:
            has_answered = False
            while piece := await process.stdout.receive_some(_PIECE_BYTES):
                has_answered = True
                yield bytes(piece)
            # Once it has begun to answer, Git tells the client of a failure itself.
            if await process.wait() and not has_answered:
                raise BadFetch(program.complaint(os.pread(complaints.fileno(), 4096, 0), git_dir))
        finally:
            with trio.CancelScope(shield=True):
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)  # with its `pack-objects`
                await process.stdout.aclose()
                await process.wait()
