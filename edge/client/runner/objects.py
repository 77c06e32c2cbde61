"""A repository's objects, kept between jobs, so that a fetch brings only what is new."""

import hashlib
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from edge.client.runner import disk
from edge.client.runner.bubblewrap import installed
from edge.client.runner.errors import Fault
from edge.client.runner.git_wire import fetch_request, pack_in
from edge.common.git_ids import FULL_ID

Fetch = Callable[[bytes], Iterable[bytes]]

# Each fetch adds a pack. Past this many, only the newest tree's objects are kept.
MOST_PACKS = 32
_TREES_OFFERED = 4
_ASKED_AT_ONCE = 96  # their ids fit the smallest pipe, so asking never waits on an unread answer
_PIECE_BYTES = 2**20


class Damaged(Fault):
    """What is kept is not what was fetched."""


class Reader:
    """Hashes all that it reads, so what is reached from a tree's id is exactly that tree."""

    def __init__(self, asking: IO[bytes], answers: IO[bytes]) -> None:
        self._asking, self._answers = asking, answers

    def each(self, kind: bytes, ids: Sequence[bytes]) -> Iterator[tuple[int, Iterator[bytes]]]:
        """Each one's size and pieces. Read all the pieces before asking for the next."""
        for start in range(0, len(ids), _ASKED_AT_ONCE):
            batch = ids[start : start + _ASKED_AT_ONCE]
            self._asking.write(b"\n".join(batch) + b"\n")
            self._asking.flush()
            for oid in batch:
                heading = self._answers.readline().split()
                if heading[:2] != [oid, kind]:
                    raise Damaged(f"the runner's cache lacks the {kind.decode()} {oid.decode()}")
                yield int(heading[2]), self._pieces(kind, oid, int(heading[2]))

    def _pieces(self, kind: bytes, oid: bytes, left: int) -> Iterator[bytes]:
        digest = hashlib.sha1(b"%s %d\0" % (kind, left), usedforsecurity=False)
        while left and (piece := self._answers.read(min(left, _PIECE_BYTES))):
            digest.update(piece)
            left -= len(piece)
            yield piece
        self._answers.read(1)
        if digest.hexdigest() != oid.decode():
            raise Damaged(f"the runner's copy of {oid.decode()} does not have that hash")


class ObjectCache:
    def __init__(self, folder: Path) -> None:
        self._folder, self._git = folder, installed("git", "git")
        self._whole = folder / "whole-trees"  # a line for each, oldest first

    def fetch(self, tree: str, fetch: Fetch) -> None:
        if tree in (held := self._trees()):
            return
        if not held:
            self.clear()
            self._folder.mkdir(parents=True)
            self._finish(self._start("init", "--quiet", "--bare", "--template="))
        with self._start("index-pack", "--stdin") as indexing:
            with suppress(BrokenPipeError):
                for piece in pack_in(fetch(fetch_request(tree, held[-_TREES_OFFERED:]))):
                    disk.require_space(self._folder)
                    cast(IO[bytes], indexing.stdin).write(piece)
            self._finish(indexing)
        self._whole.write_text("\n".join([*held, tree]))

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        with self._start("cat-file", "--batch", stderr=subprocess.DEVNULL) as git:
            try:
                yield Reader(cast(IO[bytes], git.stdin), cast(IO[bytes], git.stdout))
            except BrokenPipeError:
                raise Damaged("Git cannot read the runner's cache") from None
            finally:
                git.kill()
                with suppress(BrokenPipeError):
                    cast(IO[bytes], git.stdin).close()

    def compact(self, tree: str) -> None:
        packs = self._folder / "objects/pack"
        if len(list(packs.glob("*.pack"))) <= MOST_PACKS:
            return
        packing = self._start("pack-objects", "--quiet", "--revs", str(packs / "pack"))
        kept = self._finish(packing, f"{tree}\n".encode())
        self._whole.write_text(tree)
        for file in packs.iterdir():
            if kept not in file.name:
                file.unlink()

    def clear(self) -> None:
        disk.remove(self._folder)

    def _trees(self) -> list[str]:
        if not self._whole.exists():
            return []
        return FULL_ID.findall(self._whole.read_text(errors="replace"))

    def _start(self, *arguments: str, stderr: int = subprocess.PIPE) -> "subprocess.Popen[Any]":
        return subprocess.Popen(
            # Everything is hashed as it is read, so a crash costs a fetch and no more.
            [self._git, "-c", "core.fsync=none", "-c", "core.bigFileThreshold=16m", *arguments],
            env={
                "GIT_DIR": str(self._folder),
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_CONFIG_GLOBAL": os.devnull,
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=2**16,
        )

    def _finish(self, git: "subprocess.Popen[bytes]", given: bytes = b"") -> str:
        said, complaint = git.communicate(given)
        if git.returncode:
            raise Damaged(f"Git failed on the runner: {complaint.decode(errors='replace').strip()}")
        return said.decode().strip()
