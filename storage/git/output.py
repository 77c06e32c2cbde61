"""Reads what `git` prints as it comes, and ends the program once no more is wanted."""

import os
import re
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

import trio

from storage.git import program, stored
from storage.git.repository import Git

_PIPE_BYTES = 2**16
_PATIENCE_MS = 50  # how long `git` may go on for a caller who has left
_ID = re.compile(rb"\b[0-9a-f]{40}\b")


@contextmanager
def records(
    git: Git, *arguments: str | bytes, end: bytes = b"\n", stdin: bytes = b"", or_exit: int = 0
) -> Iterator[Iterator[bytes]]:
    """The output, split at each `end`. Only for a thread that Trio started, which it can cancel.

    Raises Missing or Corrupt if that is why `git` failed.
    """
    # A file in memory never fills as a pipe does, and works when the disk is full.
    with _scratch() as errors, _scratch() as given:
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            [program.executable(), *arguments],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=program.environment(git.path, {"GIT_FLUSH": "0"}),
        ) as process:

            def pieces() -> Iterator[bytes]:
                assert process.stdout
                yield from _pieces(process.stdout.fileno())
                if (status := process.wait()) not in (0, or_exit):
                    errors.seek(0)
                    said = errors.read(_PIPE_BYTES)
                    for oid in _ID.findall(said):
                        stored.verify(git, oid.decode())
                    result = subprocess.CompletedProcess(arguments, status, b"", said)
                    raise program.GitFailed(os.fsdecode(arguments[0]), result)

            try:
                yield _split(pieces(), end)
            finally:
                process.kill()


def _scratch() -> IO[bytes]:
    # The single file's Python is built for a glibc that lacks this, as macOS does.
    in_memory = getattr(os, "memfd_create", None)
    return os.fdopen(in_memory("git"), "w+b") if in_memory else TemporaryFile()


def _pieces(pipe: int) -> Iterator[bytes]:
    readable = select.poll()
    readable.register(pipe, select.POLLIN)
    while True:
        trio.from_thread.check_cancelled()
        if readable.poll(_PATIENCE_MS):
            if not (piece := os.read(pipe, _PIPE_BYTES)):
                return
            yield piece


def _split(pieces: Iterator[bytes], end: bytes) -> Iterator[bytes]:
    waiting = bytearray()
    for piece in pieces:
        searched = max(len(waiting) - len(end), 0)
        waiting += piece
        if waiting.find(end, searched) >= 0:
            *whole, rest = bytes(waiting).split(end)
            waiting = bytearray(rest)
            yield from whole
    if waiting:
        yield bytes(waiting)
