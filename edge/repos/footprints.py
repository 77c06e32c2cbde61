"""What a head would change on its stream, and what a landing has brought to one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from edge.common.paths import match_key
from edge.common.times import SECOND
from storage.git.changes import TooManyChanges, changed_raw_paths
from storage.git.repository import Git
from storage.git.trees import Finder, path_text
from storage.hosted import File

# Each is a row that the one writer stores, and this many hold it up for 25 to 100 ms.
MOST_FILES = 10_000
_MOST_COMMITS = 1000
# Dating takes a comparison of trees for each commit, while other landings wait.
_MOST_DATED = 50
_DATES = re.compile(rb"\nauthor [^>]*> ?(\d{1,20}) \S+\ncommitter [^>]*> ?(\d{1,20}) ")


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
    commits = _commits(git, base, head)
    return Arrival(commits, _written(git, commits[:_MOST_DATED]) if dated else {})


def _commits(git: Git, base: str, head: str) -> list[str]:
    """Each before its parents. Most proposals are a plain line, which takes no process."""
    commits = [head]
    while head != base and len(commits) < _MOST_COMMITS:
        parents = git.links(commits[-1]).parents
        if parents in ([], [base]):
            break
        if parents[1:]:
            span = head, *([f"^{base}"] if base else []), "--"
            said = git.run("rev-list", "--topo-order", f"--max-count={_MOST_COMMITS}", *span)
            return said.stdout.decode().split()
        commits += parents
    return commits


def _written(git: Git, newest_first: Sequence[str]) -> dict[str, Written]:
    written: dict[str, Written] = {}
    for changeset in newest_first:
        tree, parents = git.links(changeset)
        if parents[1:]:
            continue
        dates = _DATES.search(git.repository.odb.read(changeset)[1])
        when = Written(int(dates[1]) * SECOND, dates[1] != dates[2]) if dates else Written(0, False)
        try:
            changed = changed_raw_paths(git, git.tree_of(parents[0]) if parents else "", tree)
        except TooManyChanges:
            break
        for raw in changed[:MOST_FILES]:
            written.setdefault(match_key(path_text(raw)), when)
    return written
