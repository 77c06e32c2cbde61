"""Tells the room which of the developer's branches have merged, landed or gone."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from edge.client import identity
from edge.client.checkout import can_be_sent
from edge.client.history import History, Unknown
from edge.client.room_link import RoomLink
from edge.client.spellings import COMMIT
from edge.common.cleaning import branch_name
from edge.common.times import MINUTE

_SENT_SHA = 40
_MOST_FILES = 5000  # the server's limit
_CALL_SECONDS = 2.5
_CLOCKS_DIFFER = 5 * MINUTE

Settlement = dict[str, Any]


def settle_merged(link: RoomLink, seconds: float = 4.0) -> None:
    """What time does not allow waits for the next call.

    Raises `CallFailed`. In doubt it settles nothing, since that would silence a true warning.
    """
    deadline = time.monotonic() + seconds

    def call(method: str, path: str, **fields: Any) -> Any:
        timeout = min(_CALL_SECONDS, deadline - time.monotonic())
        return link.call(method, path, timeout=timeout, developer=link.developer, **fields)

    if not (branches := call("GET", "/branches", claims=1)["branches"]):
        return
    try:
        judge = _Judge(link, History(link.checkout, deadline))
    except Unknown:
        return
    about = {"session_id": "settling", "checkout_id": link.checkout_id, "into": judge.into}
    for work in branches:
        with suppress(Unknown):
            for settlement in judge.settlements(work):
                call("POST", "/branches/settled", **about, **settlement)


class _Judge:
    def __init__(self, link: RoomLink, history: History) -> None:
        self._history = history
        self._target, self.into = history.default_branch()
        self._worktrees = history.worktrees()
        self._checkout_id = link.checkout_id

    def settlements(self, work: Mapping[str, Any]) -> Iterator[Settlement]:
        history, target = self._history, self._target
        if not (target and (branch := branch_name(work["branch"]))):
            return
        commits = history.known([sha for sha in work["commits"] if COMMIT.fullmatch(sha)])
        name = history.present_name(branch, since=int(work["last_ts"]) - _CLOCKS_DIFFER)
        if branch == self.into:
            yield {"state": "merged", "branch": branch}
        elif not self._was_done_here(work, name):
            yield from self._by_commits(commits, target)
        elif tip := history.tip_of(name):
            yield from ({**one, "branch": branch} for one in self._by_tip(work, name, tip, target))
        elif name not in self._worktrees.values():
            yield from self._by_commits(commits, target)
            # Its commits may live on in another branch.
            if all(history.contains(target, c) or not history.is_on_a_branch(c) for c in commits):
                yield {"state": "gone", "branch": branch}

    def _was_done_here(self, work: Mapping[str, Any], branch: str) -> bool:
        """Only the clone that did the work can see whether some of it is not pushed."""
        if work["checkout_id"]:
            return identity.in_same_clone(work["checkout_id"], self._checkout_id)
        return self._history.is_local(branch) or self._history.was_checked_out(branch)

    def _by_commits(self, commits: list[str], target: str) -> Iterator[Settlement]:
        for commit in commits:
            named = {"commits": [commit[:_SENT_SHA]]}
            if self._history.contains(target, commit):
                yield {"state": "merged", **named}
            else:
                yield from ({**landed, **named} for landed in self._landings(commit, target, []))

    def _by_tip(
        self, work: Mapping[str, Any], branch: str, tip: str, target: str
    ) -> Iterator[Settlement]:
        history = self._history
        is_merged = history.contains(target, tip)
        landings = [] if is_merged else list(self._landings(tip, target, work["files"]))
        if not (is_merged or landings) or not self._has_committed(work, branch, is_merged):
            return
        roots = [root for root, on in self._worktrees.items() if on == branch]
        dirty = [path for root in roots for path in history.dirty_files(root) if can_be_sent(path)]
        if len(dirty) > _MOST_FILES:
            return
        if is_merged:
            yield {"state": "merged", "dirty": dirty}
        elif work.get("claimed") and history.landed_whole(tip, target, []):
            # With no edits on record, only `merged` ends the branch's claims.
            yield {"state": "merged", "dirty": dirty}
        else:
            yield from ({**landed, "dirty": dirty} for landed in landings)

    def _has_committed(self, work: Mapping[str, Any], branch: str, is_merged: bool) -> bool:
        """A new branch is also an ancestor of the default one, and its work has yet to come."""
        if not self._history.is_local(branch):
            return True
        if work.get("claimed"):  # the claim may be for more work on a branch that merged before
            return (self._history.last_commit_on(branch) or 0) + 1000 > int(work["last_ts"])
        return bool(not is_merged or work["commits"] or self._history.last_commit_on(branch))

    def _landings(self, tip: str, target: str, edited: list[str]) -> Iterator[Settlement]:
        if not (blobs := self._history.changed_files(tip, target)):
            return
        if at := self._history.landed_whole(tip, target, list(blobs)):
            # With them go the files that were edited and then put back.
            landed = {at: list(dict.fromkeys([*edited, *blobs]))}
        else:
            landed = self._history.landed_files(tip, target, blobs)
        for commit, paths in landed.items():
            if files := list(filter(can_be_sent, paths)):
                yield {"state": "landed", "files": files, "at": commit[:_SENT_SHA]}
