"""Gives each job a folder that holds exactly its tree, and that no other check has touched.

While a check runs, a spare checkout of its tree is written for the repository's next job, which
then changes only what differs. A folder that a check has had is never used again.
"""

import fcntl
import logging
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from edge.client.home import file_name_for
from edge.client.runner import disk
from edge.client.runner.errors import Abandoned, Fault
from edge.client.runner.layout import Owner
from edge.client.runner.objects import Damaged, Fetch, ObjectCache
from edge.client.runner.tree_writer import rewrite
from edge.common.git_ids import FULL_ID

log = logging.getLogger("signalbox.runner")

MOST_SPARES = 8  # each takes a checkout's room on disk
_UNUSED_SECONDS = 14 * 24 * 3600


class _Spare(NamedTuple):
    folder: Path
    tree: str


class Checkouts:
    """Spares are remembered only in memory, so none is trusted after a crash."""

    def __init__(self, cache: Path, owner: Owner) -> None:
        self._owner, self._objects, self.scratch = owner, cache / "objects", cache / "scratch"
        self._spares: dict[str, _Spare] = {}
        self._chores: dict[str, threading.Thread] = {}
        self._closing = threading.Event()
        disk.remove(self.scratch)
        self.scratch.mkdir()
        self._objects.mkdir(exist_ok=True)

    def take(self, repo: str, tree: str, fetch: Fetch, abandon: threading.Event) -> Path:
        """The folder is the caller's to remove."""
        if not FULL_ID.fullmatch(tree):
            raise Fault("the job's tree_id is not a Git id")
        self.settle(repo)
        objects = self._cache_of(repo)
        try:
            objects.fetch(tree, fetch)
            folder = self._written(objects, self._spares.pop(repo, None), tree, abandon)
        except Damaged as damage:
            log.warning("%s; fetching it anew", damage)
            objects.clear()
            objects.fetch(tree, fetch)
            folder = self._written(objects, self._spares.pop(repo, None), tree, abandon)
        os.utime(self._objects / file_name_for(repo))
        self._chores[repo] = threading.Thread(target=self._get_ready, args=(repo, tree))
        self._chores[repo].start()
        return folder

    def settle(self, repo: str) -> None:
        """Waits for the repository's spare."""
        if chore := self._chores.get(repo):
            chore.join()

    def close(self) -> None:
        self._closing.set()
        for repo in self._chores:
            self.settle(repo)
        disk.remove(self.scratch)

    def _cache_of(self, repo: str) -> ObjectCache:
        return ObjectCache(self._objects / file_name_for(repo))

    def _written(
        self, objects: ObjectCache, spare: _Spare | None, tree: str, call_off: threading.Event
    ) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            if spare:
                spare.folder.replace(folder)
            os.chown(folder, *self._owner)
            folder.chmod(0o755)
            with objects.reading() as reader:
                rewrite(reader, folder, spare.tree if spare else "", tree, self._owner, call_off)
        except BaseException:
            disk.remove(folder)
            raise
        return folder

    def _get_ready(self, repo: str, tree: str) -> None:
        objects = self._cache_of(repo)
        try:
            objects.compact(tree)
            self._spares[repo] = _Spare(self._written(objects, None, tree, self._closing), tree)
        except Abandoned:
            pass
        except (Fault, OSError) as error:
            log.warning("no spare checkout of %s could be made: %s", repo, error)

    def forget_old(self) -> None:
        for repo in list(self._spares)[:-MOST_SPARES]:
            disk.remove(self._spares.pop(repo).folder)
        for folder in self._objects.iterdir():
            if folder.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                disk.remove(folder)


@contextmanager
def own_folder(cache: Path) -> Iterator[Path]:
    """The first of the cache's numbered folders that no other runner is using."""
    for number in count():
        folder = cache / f"runner-{number}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield folder
            return
