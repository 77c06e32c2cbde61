"""Asks a repository's history whether work has reached the default branch. It never fetches."""

import os
import time
from pathlib import Path

from edge.client.checkout import Checkout

_BRANCHES = ("refs/heads", "refs/remotes")
_LIKELY_DEFAULTS = ("main", "master", "trunk", "develop")
_NEW_WORK = ("commit", "cherry-pick", "revert", "am")
_COMMITS_SEARCHED = 300
_FILES_SEARCHED = 500
_PATCHES = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")


class Unknown(Exception):
    """Git failed or time ran out, so nothing may be concluded."""


class History:
    def __init__(self, checkout: Checkout, deadline: float) -> None:
        self._checkout = checkout
        self._deadline = deadline
        listed = self._git(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *_BRANCHES
        )
        rows = [line.split(" ") for line in listed.splitlines()]
        self._tips = {ref: sha for ref, sha, _ in rows}
        self._points_to = {ref: target for ref, _, target in rows if target}
        remotes = {ref.split("/")[2] for ref in self._tips if ref.startswith("refs/remotes/")}
        # In a fork, work is merged when `upstream` has it.
        self._remotes = sorted(remotes, key=lambda r: (r != "upstream", r != "origin", r))

    def default_branch(self) -> tuple[str | None, str | None]:
        """Its tip, and its name if a remote has said so. A merge that is not pushed is not one."""
        prefixes = [f"refs/remotes/{remote}/" for remote in self._remotes] or ["refs/heads/"]
        for prefix in prefixes:
            if target := self._points_to.get(f"{prefix}HEAD"):
                return self._tips[f"{prefix}HEAD"], target.removeprefix(prefix)
            for name in _LIKELY_DEFAULTS:
                if tip := self._tips.get(prefix + name):
                    return tip, None
        return None, None

    def is_local(self, branch: str) -> bool:
        return f"refs/heads/{branch}" in self._tips

    def present_name(self, branch: str, since: int) -> str:
        """What it has been renamed to since then, if it has. A rename takes the reflog along."""
        if self.is_local(branch):
            return branch
        wanted = ("--fixed-strings", f"--grep-reflog=renamed refs/heads/{branch} to ", "--branches")
        entry = self._git("log", "-g", "-1", "--date=unix", "--format=%gD", *wanted, "--").strip()
        is_renamed = entry and _time_of(entry) >= since
        return entry.rpartition("@{")[0].removeprefix("refs/heads/") if is_renamed else branch

    def tip_of(self, branch: str) -> str | None:
        """The local branch's, or else that of its pushed copy."""
        refs = (f"refs/heads/{branch}", *(f"refs/remotes/{r}/{branch}" for r in self._remotes))
        return next((self._tips[ref] for ref in refs if ref in self._tips), None)

    def worktrees(self) -> dict[Path, str | None]:
        """Each working tree, and the branch that it is on."""
        if (trees := self._checkout.worktrees(self._deadline - time.monotonic())) is None:
            raise Unknown
        return {tree.root: tree.branch() for tree in (*trees, self._checkout)}

    def dirty_files(self, root: Path) -> list[str]:
        status = ("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        return [entry[3:] for entry in self._git("-C", str(root), *status).split("\0") if entry]

    def known(self, commits: list[str]) -> list[str]:
        """The full ids of those that this repository has."""
        asked = "".join(f"{commit}^{{commit}}\n" for commit in commits)
        answers = self._git("cat-file", "--batch-check=%(objectname)", stdin=asked).splitlines()
        return [answer for answer in answers if " " not in answer]

    def contains(self, tip: str, commit: str) -> bool:
        return not self._git("rev-list", "-1", commit, f"^{tip}", "--")

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(self._git("for-each-ref", "--count=1", "--contains", commit, *_BRANCHES))

    def last_commit_on(self, branch: str) -> int | None:
        """When this clone last committed to it. A branch that was only created has no work."""
        log = ("log", "-g", "-n", "500", "--date=unix", "--format=%gd %gs", f"refs/heads/{branch}")
        for line in self._git(*log, "--").splitlines():
            entry, _, action = line.partition(" ")
            if action.startswith(_NEW_WORK):
                return _time_of(entry)
        return None

    def was_checked_out(self, branch: str) -> bool:
        moves = self._git("log", "-g", "-n", "2000", "--format=%gs", "HEAD", "--")
        return f"checkout: moving from {branch} to " in moves

    def changed_files(self, tip: str, target: str) -> dict[str, str]:
        """The blob of each file that `tip` has changed since it left `target`."""
        changes = self._git("diff-tree", "-r", "-z", "--no-renames", self._base(tip, target), tip)
        return dict(_blobs_in(changes))

    def landed_whole(self, tip: str, target: str, files: list[str]) -> str | None:
        """The commit of `target` by which it had all of `tip`'s changes, squashed or rebased."""
        if len(files) > _FILES_SEARCHED:
            return None
        theirs = self._patch_ids(self._commits(target, tip, files))
        squashed = self._patch_ids(f"{tip} {self._base(tip, target)}\n")
        for ours in (squashed, self._patch_ids(self._commits(tip, target, []))):
            if ours and ours.keys() <= theirs.keys():
                return next(commit for patch, commit in theirs.items() if patch in ours)
        return None

    def landed_files(self, tip: str, target: str, blobs: dict[str, str]) -> dict[str, list[str]]:
        """The files that a commit of `target` left just as `tip` has them, by that commit."""
        wanted = dict(list(blobs.items())[:_FILES_SEARCHED])
        landed: dict[str, list[str]] = {}
        for commit in reversed(self._commits(target, tip, list(wanted)).split() if wanted else ()):
            changes = self._git("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", commit)
            for path, blob in _blobs_in(changes):
                if wanted.get(path) == blob:
                    del wanted[path]
                    landed.setdefault(commit, []).append(path)
        return landed

    def _base(self, tip: str, target: str) -> str:
        return self._git("merge-base", tip, target).strip()

    def _commits(self, tip: str, but: str, files: list[str]) -> str:
        limit = f"--max-count={_COMMITS_SEARCHED}"
        return self._git("rev-list", "--no-merges", limit, tip, f"^{but}", "--", *files)

    def _patch_ids(self, commits: str) -> dict[str, str]:
        """Each line names a commit, and may name the parent to compare it with."""
        patches = self._git("diff-tree", "--stdin", *_PATCHES, stdin=commits)
        rows = self._git("patch-id", "--stable", stdin=patches).splitlines()
        return {row.split()[0]: row.split()[1] for row in rows}

    def _git(self, *arguments: str, stdin: str = "") -> str:
        printed = self._checkout.git(
            *("--literal-pathspecs", "-c", "log.showSignature=false", *arguments),
            timeout=self._deadline - time.monotonic(),
            stdin=os.fsencode(stdin),
        )
        if printed is None:
            raise Unknown
        return os.fsdecode(printed)


def _time_of(reflog_entry: str) -> int:
    return int(reflog_entry.rpartition("{")[2].rstrip("}")) * 1000


def _blobs_in(raw_diff: str) -> list[tuple[str, str]]:
    fields = raw_diff.split("\0")
    return [(path, row.split()[3]) for row, path in zip(fields[::2], fields[1::2], strict=False)]
