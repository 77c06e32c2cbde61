"""What a head would change on its stream, and what a landing has brought to one."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pygit2

from edge.common.paths import match_key
from edge.common.times import SECOND
from storage.git.changes import TooManyChanges, changed_raw_paths
from storage.git.repository import Git
from storage.git.trees import Finder, path_text
from storage.hosted import File

# Each is a row that the one writer stores, and this many hold it up for about 50 ms.
MOST_FILES = 10_000
_MOST_COMMITS = 1000
# Dating takes a comparison of trees for each commit, while other landings wait.
_MOST_DATED = 50


class Footprint(NamedTuple):
    files: dict[str, File]  # by path key
    total: int


class Written(NamedTuple):
    ts: int
    was_rewritten: bool  # as by an amend, which gives the commit another id


class Arrival(NamedTuple):
    commits: Sequence[str]
    # By path key: when the newest of the commits to change that file was first made.
    written: dict[str, Written]

    def brought(self, abbreviated: str | None) -> bool:
        return bool(abbreviated and any(one.startswith(abbreviated) for one in self.commits))


def footprint(git: Git, onto: str, head: str) -> Footprint:
    """What `head` has changed since it left the stream whose head is `onto`."""
    base = onto and head and str(git.repository.merge_base(onto, head) or "")
    before, after = (commit and git.tree_of(commit) for commit in (base, head))
    try:
        changed = changed_raw_paths(git, before, after)
    except TooManyChanges:
        changed = []  # it cannot land either
    files, find = {}, Finder(git).entry
    for raw in changed[:MOST_FILES]:
        path, entry = path_text(raw), find(after, raw)
        files[match_key(path)] = File(path, f"{entry.mode.decode()} {entry.oid}" if entry else "")
    return Footprint(files, len(changed))


def arrival(git: Git, base: str, head: str, *, dated: bool) -> Arrival:
    """`base` is the one merge base, or '' on an empty stream."""
    if git.links(head).parents == [base] or head == base:
        commits = [head]
    else:
        walker = git.repository.walk(head, pygit2.enums.SortMode.TOPOLOGICAL)
        if base:
            walker.hide(base)
        commits = [str(commit.id) for commit in islice(walker, _MOST_COMMITS)]
    return Arrival(commits, _written(git, commits[:_MOST_DATED]) if dated else {})


def _written(git: Git, newest_first: Sequence[str]) -> dict[str, Written]:
    written: dict[str, Written] = {}
    for changeset in newest_first:
        tree, parents = git.links(changeset)
        if len(parents) > 1:
            continue
        commit = git.repository[changeset].peel(pygit2.Commit)
        when = Written(commit.author.time * SECOND, commit.commit_time != commit.author.time)
        try:
            changed = changed_raw_paths(git, git.tree_of(parents[0]) if parents else "", tree)
        except TooManyChanges:
            break
        for raw in changed[:MOST_FILES]:
            written.setdefault(match_key(path_text(raw)), when)
    return written
