"""Garbage collection. Its long steps run beside writers; only `decide` and `delete` may not."""

import shutil
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from storage.git import inventory, loose, stored
from storage.git.packing import leave_to_age, remove_pack, write_pack
from storage.git.program import GitFailed, as_lines
from storage.git.repository import Git

# Uploads and pushes that are still arriving hold no lock, so their files get this long.
_ABANDONED_AFTER_SECONDS = 24 * 3600


class Verdict(NamedTuple):
    scanned: int
    doomed: set[str]
    doomed_bytes: int
    kept_bytes: int
    kept_young: int
    kept_staged: int


class _Pack(NamedTuple):
    holds: int
    unreached: set[str]


class Sweep:
    """One collection. Its methods block, and are called in the order in which they stand.

    Ages are those of files, so they go by the file system's clock.
    """

    def __init__(self, grace_ms: int) -> None:
        self.reachable_kinds: Counter[str] = Counter()
        self._young_after = time.time() - grace_ms / 1000
        self._listing = b""  # what is reachable, with the paths that guide delta compression
        self._reachable: set[str] = set()
        self._reachable_bytes = 0
        self._kept: set[str] = set()
        self._new_pack: Path | None = None
        self._packs: dict[Path, _Pack] = {}
        self._sizes: dict[str, int] = {}
        self._doomed_files: list[Path] = []

    def mark(self, git: Git, roots: Collection[str]) -> None:
        """Raises unless all that the roots lead to can be read."""
        try:
            walk = git.run("rev-list", "--objects", "--stdin", stdin=as_lines(roots))
        except GitFailed:
            stored.reach(git, roots, self._kept, _stop)
            stored.verify_all(git, self._kept)
            raise
        self._listing = walk.stdout
        self._reachable = {line[:40].decode() for line in walk.stdout.split(b"\n") if line}
        self._kept = set(self._reachable)
        # Packing would take a loose file's name on trust.
        stored.verify_all(git, self._reachable.intersection(inventory.loose_ids(git.objects)))
        described = git.run(
            "cat-file", "--batch-check", "--buffer", stdin=as_lines(self._reachable)
        )
        for line in described.stdout.decode().splitlines():
            oid, kind, *size = line.split()
            if not size:
                raise stored.Corrupt(oid, "its pack cannot be read")
            self.reachable_kinds[kind] += 1
            self._reachable_bytes += int(size[0])

    def repack(self, git: Git) -> None:
        """Puts all that is reachable in one pack, and drops its loose copies."""
        if self._reachable:
            self._new_pack = write_pack(git, self._listing, self._reachable)
        for folder in (git.staged, git.objects):
            for oid in self._reachable.intersection(inventory.loose_ids(folder)):
                loose.path_of(folder, oid).unlink(missing_ok=True)
        _remove_abandoned_files(git)

    def decide(self, git: Git, roots: Collection[str]) -> Verdict:
        """Only what is new since the last call costs much. It is final if no writer is at work."""
        stored.reach(git, roots, self._kept, _stop)
        files = [
            (oid, loose.path_of(folder, oid))
            for folder in (git.staged, git.objects)
            for oid in inventory.loose_ids(folder)
            if oid not in self._reachable
        ]
        self._packs = {pack: self._read_pack(pack) for pack in inventory.packs(git.objects)}
        unreached = {oid for oid, _ in files}
        young = {oid for oid, file in files if self._is_young(file)}
        for path, pack in self._packs.items():
            unreached |= pack.unreached
            young |= pack.unreached if self._is_young(path) else set()

        # A young commit keeps its old parents. It may also refer to what has yet to arrive.
        absent: set[str] = set()
        stored.reach(git, young, self._kept, lambda damage: absent.add(damage.oid))
        doomed = unreached - self._kept
        self._kept -= absent - unreached

        self._doomed_files = [file for oid, file in files if oid in doomed]
        staged = {oid for oid, file in files if file.parent.parent == git.staged} - doomed
        return Verdict(
            scanned=len(self._reachable) + len(unreached),
            doomed=doomed,
            doomed_bytes=self._size_of(git, doomed),
            kept_bytes=self._reachable_bytes + self._size_of(git, unreached - doomed),
            kept_young=len(unreached - doomed - staged),
            kept_staged=len(staged),
        )

    def delete(self, git: Git) -> None:
        """What an old pack holds that is kept moves to a pack of its own, of the same age."""
        for path, pack in self._packs.items():
            kept = pack.unreached & self._kept
            if path == self._new_pack:
                continue
            if len(kept) == pack.holds > 0:
                leave_to_age(path)
                continue
            if kept and (rest := write_pack(git, as_lines(kept), kept)) not in self._packs:
                shutil.copystat(path, rest)
                leave_to_age(rest)
            remove_pack(path)
        for file in self._doomed_files:
            file.unlink(missing_ok=True)

    def _read_pack(self, path: Path) -> _Pack:
        if path in self._packs:
            return self._packs[path]
        ids = inventory.packed_ids(path)
        return _Pack(len(ids), set(ids) - self._reachable)

    def _is_young(self, file: Path) -> bool:
        try:
            return file.stat().st_mtime >= self._young_after
        except FileNotFoundError:  # a publication has just moved it
            return True

    def _size_of(self, git: Git, oids: set[str]) -> int:
        for oid in oids - self._sizes.keys():
            with suppress(stored.Missing, stored.Corrupt):
                self._sizes[oid] = stored.header(git, oid).size
        return sum(self._sizes.get(oid, 0) for oid in oids)


def _stop(damage: Exception) -> None:
    raise damage


def _remove_abandoned_files(git: Git) -> None:
    for folder in (git.path, git.staged, git.objects, git.objects / "pack"):
        for path in folder.glob("tmp_*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime > time.time() - _ABANDONED_AFTER_SECONDS:
                    continue
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
