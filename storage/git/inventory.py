"""The files that hold a repository's objects. A file's time is the age of what it holds."""

import mmap
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from storage.git import loose
from storage.git.repository import Git

_FAN_OUT = re.compile(r"[0-9a-f]{2}")
_REST_OF_ID = re.compile(r"[0-9a-f]{38}")
# A pack's index has a signature, 256 running counts, and then its ids in order.
_IDS_START, _ID_BYTES = 8 + 256 * 4, 20


def loose_ids(folder: Path) -> list[str]:
    return [
        fan_out.name + file.name
        for fan_out in folder.iterdir()
        if _FAN_OUT.fullmatch(fan_out.name)
        for file in os.scandir(fan_out)
        if _REST_OF_ID.fullmatch(file.name)
    ]


def packs(objects: Path) -> list[Path]:
    """Git sees a pack only once it has an index."""
    found = objects.glob("pack/pack-*.pack")
    return [pack for pack in found if pack.with_suffix(".idx").exists()]


def packed_ids(pack: Path) -> list[str]:
    index = pack.with_suffix(".idx").read_bytes()
    count = min(_count(index), max(0, len(index) - _IDS_START) // _ID_BYTES)
    return index[_IDS_START : _IDS_START + count * _ID_BYTES].hex(" ", _ID_BYTES).split()


def freshen(git: Git, oids: Iterable[str]) -> None:
    """Starts the grace period of these objects again. The caller holds GC off."""
    packed = [
        bytes.fromhex(oid)
        for oid in oids
        if not any(_touch(loose.path_of(folder, oid)) for folder in (git.staged, git.objects))
    ]
    for pack in packs(git.objects) if packed else ():
        with suppress(FileNotFoundError):  # it has just gone into a new pack, which is young
            if _holds_any(pack, packed):
                _touch(pack)


def _touch(file: Path) -> bool:
    try:
        os.utime(file)
    except FileNotFoundError:
        return False
    return True


def _count(index: bytes | mmap.mmap) -> int:
    return int.from_bytes(index[_IDS_START - 4 : _IDS_START])


def _holds_any(pack: Path, raw_ids: Collection[bytes]) -> bool:
    with _mapped(pack.with_suffix(".idx")) as index:
        starts = range(_IDS_START, _IDS_START + _count(index) * _ID_BYTES, _ID_BYTES)

        def id_at(start: int) -> bytes:
            return index[start : start + _ID_BYTES]

        return any(
            id_at(_IDS_START + _ID_BYTES * bisect_left(starts, raw, key=id_at)) == raw
            for raw in raw_ids
        )


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        yield mapped
