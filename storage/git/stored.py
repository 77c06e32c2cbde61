"""Reads objects wherever they are: staged, loose or packed.

Objects only ever move in that order, so looking in that order finds one that is on the move.
"""

import hashlib
import re
import subprocess
import zlib
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pygit2

from storage.git import links, loose, program
from storage.git.repository import EMPTY_TREE, Git

Pieces = Generator[bytes, None, None]

PIECE_BYTES = 2**20
LONGEST_HEADER = 32

_HEADER = re.compile(rb"(blob|tree|commit|tag) (0|[1-9][0-9]{0,18})\0")
# libgit2's errors arrive as any of these.
UNREADABLE = (pygit2.GitError, KeyError, ValueError, OSError)


class Missing(Exception):
    def __init__(self, oid: str) -> None:
        super().__init__(f"{oid} is not stored")
        self.oid = oid


class Corrupt(Exception):
    def __init__(self, oid: str, cause: str) -> None:
        super().__init__(f"{oid} is corrupt: {cause}")
        self.oid, self.cause = oid, cause


class Header(NamedTuple):
    kind: str
    size: int

    def __bytes__(self) -> bytes:
        return loose.envelope_header(*self)


def parse_header(envelope: bytes) -> Header | None:
    found = _HEADER.match(envelope)
    return Header(found[1].decode(), int(found[2])) if found else None


def exists(git: Git, oid: str) -> bool:
    return loose.path_of(git.staged, oid).exists() or git.has(oid)


def header(git: Git, oid: str) -> Header:
    """Reads no more than that."""
    if not (file := _open_file(git, oid)):
        return _packed_header(git, oid)
    with closing(_inflate(oid, file, LONGEST_HEADER, 512)) as pieces:
        return _header_of(oid, next(pieces, b""))


def envelope(git: Git, oid: str) -> tuple[Header, Pieces]:
    """The pieces need `git` no longer. The last comes only if the whole hashes to the id."""
    found = header(git, oid)
    if file := _open_file(git, oid):
        pieces = _inflate(oid, file, PIECE_BYTES, PIECE_BYTES // 4)
    elif found.size + LONGEST_HEADER > PIECE_BYTES:
        pieces = _unpack_large(git.path, oid, found)
    else:
        pieces = (piece for piece in [bytes(found) + _unpack_small(git, oid)])
    return found, _checked(oid, found, pieces)


def read(git: Git, oid: str, kind: str) -> bytes | None:
    """The content, or None if the object is of another kind."""
    found, pieces = envelope(git, oid)
    with closing(pieces):
        return b"".join(pieces)[len(bytes(found)) :] if found.kind == kind else None


def verify(git: Git, oid: str) -> Header:
    found, pieces = envelope(git, oid)
    for _ in pieces:
        pass
    return found


def verify_all(git: Git, oids: Iterable[str]) -> None:
    """Raises for the first that is damaged, which names it as Git's failure does not."""
    for oid in oids:
        verify(git, oid)


def reach(
    git: Git, starts: Iterable[str], seen: set[str], damaged: Callable[[Missing | Corrupt], None]
) -> None:
    """Adds all that `starts` lead to. Whatever `seen` already holds is not followed."""
    waiting = set(starts) - seen
    while waiting:
        seen.add(oid := waiting.pop())
        try:
            if (kind := header(git, oid).kind) != "blob":
                waiting |= set(links.links(kind, read(git, oid, kind) or b"")) - seen
        except (Missing, Corrupt) as damage:
            damaged(damage)


def _open_file(git: Git, oid: str) -> BinaryIO | None:
    for folder in (git.staged, git.objects):
        with suppress(FileNotFoundError):
            return open(f"{folder}/{oid[:2]}/{oid[2:]}", "rb", buffering=0)  # noqa: PTH123 (speed)
    return None


def _header_of(oid: str, start: bytes) -> Header:
    if not (found := parse_header(start)):
        raise Corrupt(oid, "it does not start with a kind and a size")
    return found


def _packed_header(git: Git, oid: str) -> Header:
    try:
        kind, size = git.repository.odb.read_header(oid)
    except UNREADABLE:
        raise (Corrupt(oid, "its pack cannot be read") if git.has(oid) else Missing(oid)) from None
    if oid == EMPTY_TREE and not git.has(oid):  # libgit2 makes it up, but `git fsck` wants it
        raise Missing(oid)
    return Header(pygit2.enums.ObjectType(kind).name.lower(), size)


def _inflate(oid: str, file: BinaryIO, most: int, at_a_time: int) -> Pieces:
    inflater, piece = zlib.decompressobj(), b""
    with file:
        while not inflater.eof:
            deflated = inflater.unconsumed_tail or file.read(at_a_time)
            try:
                more = inflater.decompress(deflated, most - len(piece))
            except zlib.error:
                raise Corrupt(oid, "its file does not inflate") from None
            if not (deflated or more or inflater.eof):
                raise Corrupt(oid, "its file is cut short")
            piece += more
            if len(piece) == most or (piece and inflater.eof):
                yield piece
                piece = b""
        if inflater.unused_data or file.read(1):
            raise Corrupt(oid, "its file goes on past its end")


def _unpack_small(git: Git, oid: str) -> bytes:
    try:
        return git.repository.odb.read(oid)[1]
    except UNREADABLE:
        raise Corrupt(oid, "its pack cannot be read") from None


def _unpack_large(git_dir: Path, oid: str, found: Header) -> Pieces:
    with subprocess.Popen(
        [program.executable(), "cat-file", found.kind, oid],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=program.environment(git_dir),
    ) as process:
        assert process.stdout
        yield bytes(found) + process.stdout.read(PIECE_BYTES - LONGEST_HEADER)
        yield from iter(partial(process.stdout.read, PIECE_BYTES), b"")


def _checked(oid: str, found: Header, pieces: Pieces) -> Pieces:
    with closing(pieces):
        held = next(pieces, b"")
        digest = hashlib.sha1(held, usedforsecurity=False)
        left = len(bytes(found)) + found.size - len(held)
        while left > 0 and (piece := next(pieces, b"")):
            yield held
            digest.update(held := piece)
            left -= len(piece)
        if left or next(pieces, b"") or digest.hexdigest() != oid:
            raise Corrupt(oid, "its bytes do not hash to its id")
    yield held
