"""Takes one consistent copy of the database and the repositories, while writes go on.

Objects are on disk before the database names them, and only GC deletes any. So with GC held off,
a snapshot of the database and any later listing of the objects make a whole.
"""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from importlib.metadata import version

import trio

from edge.repos.service import Repos
from storage.backup import archive, source
from storage.folder import DataFolder


@asynccontextmanager
async def taking_backup(repos: Repos, folder: DataFolder) -> AsyncIterator[Iterator[bytes]]:
    """Gives the archive's pieces, each of which blocks. GC and fsck wait until the block ends."""
    async with repos.turn("backup"), AsyncExitStack() as held:
        guarded: set[int] = set()
        with closing(source.Snapshot(folder)) as snapshot:
            while unguarded := snapshot.take() - guarded:
                snapshot.release()
                for repo_id in unguarded:
                    await held.enter_async_context(repos.turn("maintenance", repo_id))
                guarded |= unguarded
            label = archive.Label(release=version("signalbox-edge"), taken_ms=repos.clock())
            database = held.enter_context(await trio.to_thread.run_sync(snapshot.copy))

        listings = []
        for repo_id in sorted(guarded):
            git_dir = repos.store.path(repo_id)
            # Writers wait for this, or it could list a new commit and miss its tree.
            async with repos.object_locks[repo_id].alone():
                names = await trio.to_thread.run_sync(source.object_files, git_dir)
            listings.append((git_dir, names))
        members = held.enter_context(closing(source.members(folder, database, listings)))
        yield archive.write(label, members)
