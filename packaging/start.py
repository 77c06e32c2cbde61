"""What the single file runs once it is unpacked: makes this build current, and starts it."""

import fcntl
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from edge.__main__ import main

_BUILD = re.compile(r"signalbox-.+-[0-9a-f]{16}")


def make_current(build: Path) -> None:
    """Registered lines name the link. The build that it last named is kept, for calls under way."""
    link = build.with_name("current")
    previous = link.resolve().name
    if previous == build.name:
        return
    draft = link.with_name(f"current.{os.getpid()}")
    draft.symlink_to(build.name)
    draft.replace(link)
    for other in build.parent.iterdir():
        if _BUILD.fullmatch(other.name) and other.name not in (build.name, previous):
            _remove_if_unused(other)


def _remove_if_unused(build: Path) -> None:
    """Each process holds a shared lock on its build: see sitecustomize.py."""
    with suppress(OSError), (build / "start.py").open("r+b") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Half a build must never stand under a build's name.
        doomed = build.with_name("remove.tmp")
        shutil.rmtree(doomed, ignore_errors=True)
        shutil.rmtree(build.rename(doomed))


if __name__ == "__main__":
    with suppress(OSError):  # a full or read-only cache still runs what it holds
        make_current(Path(__file__).parent)
    sys.argv[:2] = [str(Path(sys.argv[1]).absolute())]
    main()
