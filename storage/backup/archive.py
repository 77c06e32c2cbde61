"""A backup's format: a tar of a data folder, after a label and before a list of checksums."""

import hashlib
import io
import os
import re
import tarfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

_LABEL, _SUMS = "signalbox-backup.json", "SHA256SUMS"
_PIECE_BYTES = 2**20
_LONGEST_LABEL = 4096
# Nothing else is unpacked, so no archive can write outside its folder, or configure Git.
_KNOWN_FILE = re.compile(
    r"signalbox\.db|bootstrap-token|repos/[0-9]{1,18}\.git/"
    r"((objects|staged)/[0-9a-f]{2}/[0-9a-f]{38}|objects/pack/pack-[0-9a-f]{40}\.(pack|idx))"
)


class BackupError(Exception):
    """The message says why."""


class Label(BaseModel):
    format: Literal[1] = 1
    release: str
    taken_ms: int


class Member(NamedTuple):
    name: str
    content: IO[bytes]
    size: int
    modified: int  # GC goes by an object's age

    @classmethod
    def of_file(cls, name: str, file: IO[bytes]) -> "Member":
        status = os.fstat(file.fileno())
        return cls(name, file, status.st_size, int(status.st_mtime))


def write(label: Label, members: Iterable[Member]) -> Generator[bytes, None, None]:
    """Gives the archive in large pieces, however small its files are."""
    waiting = bytearray()
    for part in _parts(label, members):
        waiting += part
        if len(waiting) >= _PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)


def _parts(label: Label, members: Iterable[Member]) -> Iterator[bytes]:
    sums = bytearray()

    def of_bytes(name: str, data: bytes) -> Member:
        return Member(name, io.BytesIO(data), len(data), label.taken_ms // 1000)

    def entry(member: Member) -> Iterator[bytes]:
        header, digest = tarfile.TarInfo(member.name), hashlib.sha256()
        header.size, header.mtime, header.mode = member.size, member.modified, 0o600
        yield header.tobuf()
        for piece in _pieces(member.content):
            digest.update(piece)
            yield piece
        yield bytes(-member.size % tarfile.BLOCKSIZE)
        sums.extend(_sum_line(member.name, digest.hexdigest()))

    yield from entry(of_bytes(_LABEL, label.model_dump_json().encode()))
    for member in members:
        yield from entry(member)
    yield from entry(of_bytes(_SUMS, bytes(sums)))
    yield bytes(2 * tarfile.BLOCKSIZE)


def read(path: Path, unpack_into: Path | None = None) -> Label:
    """Raises unless every file is there, as it was written."""
    with ExitStack() as opened:
        try:
            archive = opened.enter_context(tarfile.open(path, "r:"))
        except tarfile.TarError:
            raise _not_a_backup(path) from None
        try:
            return _read(path, _files(archive), unpack_into)
        except tarfile.TarError as error:
            raise _damaged(path, str(error)) from None


def _read(path: Path, files: Iterator[Member], folder: Path | None) -> Label:
    first = next(files, None)
    if not first or first.name != _LABEL:
        raise _not_a_backup(path)
    text = first.content.read(_LONGEST_LABEL)
    try:
        label = Label.model_validate_json(text)
    except ValidationError:
        raise BackupError(f"{path} has a damaged label, or is from a newer release") from None
    sums = [_sum_line(_LABEL, hashlib.sha256(text).hexdigest())]
    for file in files:
        if file.name == _SUMS:
            for line in sums:
                if file.content.read(len(line)) != line:
                    name = line.decode().split()[1]
                    raise _damaged(path, f"{name} does not match its checksum")
            if file.content.read(1):
                raise _damaged(path, "files are missing")
            return label
        if not _KNOWN_FILE.fullmatch(file.name):
            raise _damaged(path, f"it holds {file.name[:200]!a}, which no backup does")
        digest = _unpack(file, folder) if folder else _digest(file.content)
        sums.append(_sum_line(file.name, digest))
    raise _damaged(path, "it ends before its checksums")


def _files(archive: tarfile.TarFile) -> Iterator[Member]:
    while header := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
        content = header.isreg() and not header.issparse() and archive.extractfile(header)
        if not content:
            raise tarfile.ReadError(f"{header.name[:200]!a} is not a plain file")
        yield Member(header.name, content, header.size, int(header.mtime))


def _unpack(file: Member, folder: Path) -> str:
    target, digest = folder / file.name, hashlib.sha256()
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target, "wb", opener=partial(os.open, mode=0o600)) as copy:
        for piece in _pieces(file.content):
            digest.update(piece)
            copy.write(piece)
    with suppress(PermissionError):  # a trial on a share or a stick, where files are another's
        os.utime(target, (file.modified, file.modified))
    return digest.hexdigest()


def _digest(content: IO[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(content):
        digest.update(piece)
    return digest.hexdigest()


def _pieces(content: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(content.read, _PIECE_BYTES), b"")


def _sum_line(name: str, digest: str) -> bytes:
    return f"{digest}  {name}\n".encode()


def _not_a_backup(path: Path) -> BackupError:
    return BackupError(
        f"{path} is not a Signalbox backup, or its start is damaged. "
        "If it was compressed or encrypted, undo that first"
    )


def _damaged(path: Path, cause: str) -> BackupError:
    return BackupError(f"{path} is damaged: {cause}")
