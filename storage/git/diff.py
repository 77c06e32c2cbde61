"""What differs between two trees. A rename is a deletion and an addition, unless asked for."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from storage.git.changes import changed_raw_paths
from storage.git.listing import Entry
from storage.git.output import records
from storage.git.repository import Git
from storage.git.trees import path_text

_COMPARE = ("diff-tree", "-r", "--no-renames")
# Files that keep their content or their name are always paired. Others are compared each with
# each, so only up to this many.
_FIND_RENAMES = ("--find-renames", "-l300")
_NEXT_PATCH = b"\ndiff --git "  # no line of content starts so, since each has a prefix
_STATUSES = {b"A": "added", b"D": "deleted", b"R": "renamed"}
_TYPE_CHANGED = b"T"
_FIELDS_BYTES = 40  # what a file adds to an answer, besides its path and patch
# Patches that do not fit are still read, to count their lines, up to this multiple of the limit.
_READ_PAST_LIMIT = 16


class Change(NamedTuple):
    letter: bytes
    after: Entry  # named by its whole path
    old_path: bytes

    @property
    def status(self) -> str:
        return _STATUSES.get(self.letter, "modified")


class FileDiff(NamedTuple):
    path: str
    status: str
    binary: bool
    additions: int
    deletions: int
    patch: str
    old_path: str


def changes(
    git: Git,
    old: str,
    new: str,
    most: int,
    paths: Sequence[bytes] = (),
    options: Sequence[str] = (),
) -> list[Change]:
    """Raises TooManyChanges, since Git holds every change in memory before it prints the first."""
    changed_raw_paths(git, old, new, paths)
    found = []
    with records(git, *_COMPARE, *options, "-z", old, new, "--", *paths, end=b"\0") as output:
        for facts in islice(output, most):
            _, mode, _, oid, status = facts.split()
            old_path = next(output) if status.startswith(b"R") else b""
            after = Entry(next(output), int(mode, 8), oid.decode())
            found.append(Change(status[:1], after, old_path))
    return found


def file_diffs(
    git: Git,
    old: str,
    new: str,
    paths: Sequence[bytes],
    *,
    context: int,
    most_files: int,
    most_bytes: int,
    start: bytes = b"",
    find_renames: bool = False,
) -> tuple[list[FileDiff], str]:
    """Also the path of the first file that was left out, if any. A patch is whole, or empty."""
    chosen = [*_FIND_RENAMES] if find_renames else []
    if start:
        chosen.append(f"--skip-to={os.fsdecode(start)}")
    changed = changes(git, old, new, most_files + 1, paths, chosen)
    names = [path_text(change.after.name) for change in changed]
    del changed[most_files:]
    room = most_bytes - sum(len(name.encode()) + _FIELDS_BYTES for name in names)
    room -= sum(len(path_text(change.old_path).encode()) for change in changed)
    to_read = most_bytes * _READ_PAST_LIMIT
    files: list[FileDiff] = []
    options = (*_COMPARE, *chosen, "--patch", f"--unified={context}", old, new)
    with records(git, *options, "--", *paths, end=_NEXT_PATCH) as output:
        patches = _patches(output)
        for name, change in zip(names, changed, strict=False):
            if to_read < 0:
                break
            # Git shows a change of type as a deletion and then an addition.
            parts = list(islice(patches, 2 if change.letter == _TYPE_CHANGED else 1))
            size = sum(map(len, parts))
            to_read -= size
            patch = b"".join(parts).decode(errors="replace") if size <= room else ""
            if patch and (size := len(patch.encode())) <= room:
                room -= size
            else:
                patch = ""
            old_path = path_text(change.old_path)
            files.append(FileDiff(name, change.status, *_measure(parts), patch, old_path))
    return files, names[len(files)] if names[len(files) :] else ""


def _patches(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Puts back what splitting took. Only the last piece has kept its newline."""
    for index, piece in enumerate(pieces):
        start = _NEXT_PATCH[1:] if index else b""
        yield b"".join((start, piece, b"" if piece.endswith(b"\n") else b"\n"))


def _measure(parts: list[bytes]) -> tuple[bool, int, int]:
    """Whether the file is binary, and the lines added and deleted."""
    additions = deletions = 0
    for part in parts:
        if (hunks := part.find(b"\n@@ ")) >= 0:
            additions += part.count(b"\n+", hunks)
            deletions += part.count(b"\n-", hunks)
        elif b"\nBinary files " in part:
            return True, 0, 0
    return False, additions, deletions
