"""Writes a Git tree's exact bytes to a folder. No attribute, filter or hook has a say."""

import os
import re
import shutil
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from edge.client.runner import disk
from edge.client.runner.errors import Abandoned, Unsuited
from edge.client.runner.layout import Owner
from edge.client.runner.objects import Reader

# A few folders that name each other many times can unfold into far more than any real tree.
MOST_ENTRIES = 2_000_000

_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0(.{20})", re.DOTALL)
_SUBMODULE = 0o160000
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_BLOCK_BYTES, _SPACE_ASKED_BYTES = 4096, 16 * 2**20


class _Entry(NamedTuple):
    mode: int
    oid: bytes


class _Change(NamedTuple):
    """A folder's tree as it is and as it should be. A new folder has no `old`."""

    prefix: bytes
    old: bytes | None
    new: bytes


def rewrite(
    objects: Reader, folder: Path, old: str, new: str, owner: Owner, call_off: threading.Event
) -> None:
    """`folder` holds exactly the tree `old`, or is empty if that is ''."""
    root = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        _Writer(objects, folder, root, owner, call_off).write(old.encode() or None, new.encode())
    finally:
        os.close(root)


class _Writer:
    """Each name is one component and is made anew, or the writing fails. So the way to an entry
    leads only through folders that were made here, and never through a link.
    """

    def __init__(
        self, objects: Reader, folder: Path, root: int, owner: Owner, call_off: threading.Event
    ) -> None:
        self._objects, self._folder, self._root, self._call_off = objects, folder, root, call_off
        self._new_owner = None if owner[0] == os.geteuid() else owner
        self._files: dict[bytes, _Entry] = {}
        self._entries = self._space = 0

    def write(self, old: bytes | None, new: bytes) -> None:
        level = [_Change(b"", old, new)]
        while level:
            ids = list({oid for change in level for oid in change[1:] if oid})
            read = zip(ids, self._objects.each(b"tree", ids), strict=True)
            trees = {oid: _entries_of(b"".join(pieces)) for oid, (_, pieces) in read}
            level = [
                inner
                for prefix, was, now in level
                for inner in self._update(prefix, trees[was] if was else {}, trees[now])
            ]
        blobs = self._objects.each(b"blob", [entry.oid for entry in self._files.values()])
        for (path, entry), (size, pieces) in zip(self._files.items(), blobs, strict=True):
            self._spend(size)
            self._write_file(path, entry.mode, pieces)

    def _update(
        self, prefix: bytes, old: dict[bytes, _Entry], new: dict[bytes, _Entry]
    ) -> Iterator[_Change]:
        for name, was in old.items():
            if (now := new.get(name)) is None or (now != was and not _are_folders(was, now)):
                self._remove(prefix + name, was)
        for name, now in new.items():
            path, before = prefix + name, old.get(name)
            if now == before:
                continue
            if before and _are_folders(before, now):
                yield _Change(path + b"/", before.oid, now.oid)
            elif _is_on_disk_a_folder(now):
                self._make_folder(path)
                if now.mode != _SUBMODULE:
                    yield _Change(path + b"/", None, now.oid)
            else:
                self._files[path] = now
            self._entries += 1
            if self._entries > MOST_ENTRIES:
                raise Unsuited(f"the tree has more than {MOST_ENTRIES:,} files and folders")

    def _remove(self, path: bytes, entry: _Entry) -> None:
        if _is_on_disk_a_folder(entry):
            shutil.rmtree(path, dir_fd=self._root)
        else:
            os.unlink(path, dir_fd=self._root)

    def _make_folder(self, path: bytes) -> None:
        self._spend(0)
        os.mkdir(path, 0o755, dir_fd=self._root)
        self._hand_over(path)

    def _write_file(self, path: bytes, mode: int, pieces: Iterator[bytes]) -> None:
        if stat.S_ISLNK(mode):
            if b"\0" in (target := b"".join(pieces)) or not target:
                raise Unsuited(f"the link {path!r} has a target that no file system takes")
            os.symlink(target, path, dir_fd=self._root)
            self._hand_over(path)
            return
        file = os.open(path, _NEW_FILE, 0o755 if mode & stat.S_IXUSR else 0o644, dir_fd=self._root)
        try:
            for piece in pieces:
                written = 0
                while written < len(piece):
                    written += os.write(file, piece[written:])
            if self._new_owner:
                os.fchown(file, *self._new_owner)
        finally:
            os.close(file)

    def _hand_over(self, path: bytes) -> None:
        if self._new_owner:
            os.chown(path, *self._new_owner, dir_fd=self._root, follow_symlinks=False)

    def _spend(self, size: int) -> None:
        if self._call_off.is_set():
            raise Abandoned
        self._space -= size + _BLOCK_BYTES
        if self._space < 0:
            disk.require_space(self._folder, size + _SPACE_ASKED_BYTES)
            self._space = _SPACE_ASKED_BYTES


def _entries_of(tree: bytes) -> dict[bytes, _Entry]:
    found = _ENTRY.findall(tree)
    entries = {name: _Entry(int(mode, 8), oid.hex().encode()) for mode, name, oid in found}
    if len(entries) != len(found) or sum(len(m) + len(n) + 22 for m, n, _ in found) != len(tree):
        raise Unsuited("a folder of the tree is malformed, or has a name twice")
    for name in entries:
        if b"/" in name or name.lower() in (b"", b".", b"..", b".git"):
            raise Unsuited(f"the tree has an entry named {name!r}, which is not safe to write")
    return entries


def _are_folders(first: _Entry, second: _Entry) -> bool:
    return stat.S_ISDIR(first.mode) and stat.S_ISDIR(second.mode)


def _is_on_disk_a_folder(entry: _Entry) -> bool:
    return stat.S_ISDIR(entry.mode) or entry.mode == _SUBMODULE
