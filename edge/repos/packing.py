"""Keeps each repository's files few, with nobody asking."""

import logging

import trio

from edge.repos.service import Repos
from storage.git import packing, stored
from storage.git.program import GitFailed, GitMissing
from storage.writer import StorageUnavailable

log = logging.getLogger("signalbox.repos")

_DAMAGE = (stored.Missing, stored.Corrupt, GitFailed, *stored.UNREADABLE)
_TROUBLE = (*_DAMAGE, GitMissing, StorageUnavailable)


async def pack_where_due(repos: Repos) -> None:
    for name, repo_id in list(repos.ids.items()):
        try:
            is_due = await trio.to_thread.run_sync(packing.is_due, repos.store.path(repo_id))
            while is_due:
                async with repos.turn("maintenance", repo_id):
                    is_due = await repos.store.work(repo_id, packing.roll_up)
                repos.store.forget()  # an open repository would keep the old packs' room taken
        except _TROUBLE as trouble:
            log.error("%s was not packed: %s", name, trouble)
