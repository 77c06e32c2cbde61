"""Runs the `git` program, without the host's configuration, hooks or environment."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import BinaryIO

from storage.writer import StorageUnavailable

OLDEST = (2, 38)  # the first with `merge-tree --write-tree`

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.attributesFile": os.devnull,
    "core.fsync": "objects",  # before the transaction that names them
    "core.bigFileThreshold": "16m",  # larger blobs are streamed
    "gc.auto": "0",  # only our own GC knows every root
    "maintenance.auto": "false",
    "merge.directoryRenames": "true",
}
_DISK_TROUBLE = re.compile(rb"No space left on device|Disk quota exceeded|Read-only file system")
_COMPLAINT = re.compile(r"^(?:error|fatal): (.*)", re.MULTILINE)

Input = bytes | BinaryIO


class GitMissing(Exception):
    """The message says what to install."""


class GitFailed(Exception):
    def __init__(self, command: str, result: "subprocess.CompletedProcess[bytes]") -> None:
        super().__init__(f"git {command} exited with {result.returncode}")
        self.stderr = result.stderr.decode(errors="replace")


@cache
def executable() -> str:
    """Raises GitMissing. Only success is cached, so installing Git needs no restart."""
    wanted = f"Hosting repositories needs Git {OLDEST[0]}.{OLDEST[1]} or later on the server"
    if not (path := shutil.which("git")):
        raise GitMissing(f"{wanted}, and it is not installed.")
    said = subprocess.run([path, "version"], capture_output=True, text=True, check=False).stdout
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST:
        raise GitMissing(f"{wanted}, which has {said.strip()}.")
    return path


def environment(git_dir: Path, extra: Mapping[str, str] | None = None) -> dict[str, str]:
    return {
        "GIT_DIR": str(git_dir),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_CONFIG_PARAMETERS": " ".join(f"'{name}={to}'" for name, to in _SETTINGS.items()),
        "LC_ALL": "C",
        **(extra or {}),
    }


def run_git(
    git_dir: Path,
    *arguments: str | bytes,
    stdin: Input = b"",
    allow: Collection[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> "subprocess.CompletedProcess[bytes]":
    """Blocks, so call it on a thread. Arguments are our own words, ids, or paths after `--`."""
    result = subprocess.run(
        [executable(), *arguments],
        input=stdin if isinstance(stdin, bytes) else None,
        stdin=None if isinstance(stdin, bytes) else stdin,
        capture_output=True,
        env=environment(git_dir, env),
        check=False,
    )
    if result.returncode in allow:
        return result
    if trouble := _DISK_TROUBLE.search(result.stderr):
        raise StorageUnavailable(f"the repository cannot be written: {trouble[0].decode()}")
    raise GitFailed(os.fsdecode(arguments[0]), result)


def as_lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()


def complaint(stderr: bytes, git_dir: Path) -> str:
    """Git's first error, fit to show to a caller."""
    said = stderr.decode(errors="replace").replace(str(git_dir), "")
    return "".join(filter(str.isprintable, next(iter(_COMPLAINT.findall(said)), said)[:300]))


if __name__ == "__main__":  # `make run` asks
    try:
        executable()
    except GitMissing as missing:
        raise SystemExit(str(missing)) from None
