"""A Git working tree: where it is, which branch it is on, and which of its files may be named."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from edge.client.git import Meanwhile, run_git
from edge.client.git_config import GitConfig, read_git_config
from edge.client.ignoring import fitting_a_pattern
from edge.client.planted import without_any_in_doubt, without_planted
from edge.client.remotes import Remote, remotes_in
from edge.client.setting_files import BadSetting
from edge.common.cleaning import branch_name

_GIT_SECONDS = 2.0
_SHORT_SHA = 7
# A clone of a clone on this machine has the first one's remotes. This bounds a loop of them.
_LOCAL_HOPS = 3
_REBASES = ("rebase-merge", "rebase-apply")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", *_REBASES)


@dataclass(frozen=True)
class Checkout:
    root: Path
    git_dir: Path
    common_dir: Path  # shared by a repository's worktrees
    inherited: Mapping[str, str] = field(repr=False, compare=False)  # the caller's environment

    @cached_property
    def own_environ(self) -> Mapping[str, str]:
        """Without the room, identity, home or route that came in from the clone's own files.

        Raises BadSetting if one of those files is faulty.
        """
        return without_planted(self.inherited, self._folders_loaded_from())

    @property
    def environ(self) -> Mapping[str, str]:
        """What Git runs with. A faulty file does not stop Git."""
        try:
            return self.own_environ
        except BadSetting:
            return without_any_in_doubt(self.inherited)

    def git(
        self, *arguments: str, timeout: float = _GIT_SECONDS, stdin: bytes | None = None
    ) -> bytes | None:
        """What Git printed, or None if it failed or was too slow."""
        ended = run_git(self.root, self.environ, arguments, timeout, stdin)
        return ended.stdout if ended and ended.returncode == 0 else None

    def git_line(self, *arguments: str, timeout: float = _GIT_SECONDS) -> str:
        """For a command that prints one line. Empty if it failed."""
        return os.fsdecode(self.git(*arguments, timeout=timeout) or b"").rstrip("\r\n")

    def has_in_history(self, commit: str, timeout: float = _GIT_SECONDS) -> bool:
        """Whether HEAD is that commit or descends from it. False if Git cannot say."""
        question = ("merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")
        return self.git(*question, timeout=timeout) is not None

    def config(self) -> GitConfig:
        return read_git_config(self.root, self.common_dir, self.environ)

    def branch(self) -> str | None:
        """In a rebase, the branch being rebased. Otherwise a detached HEAD gives its short sha."""
        head = _line_in(self.git_dir / "HEAD")
        if head == "ref: refs/heads/.invalid":  # the refs are in a reftable
            head = self.git_line("symbolic-ref", "HEAD") or self.git_line("rev-parse", "HEAD")
        if head.startswith(("ref:", "refs/")):
            return branch_name(head.removeprefix("ref:"))
        for rebase in _REBASES:
            if (rebased := _line_in(self.git_dir / rebase / "head-name")).startswith("refs/"):
                return branch_name(rebased)
        return branch_name(head[:_SHORT_SHA])

    def is_midway(self) -> bool:
        """Whether a merge, rebase, cherry-pick or revert has begun and not ended."""
        return any(os.path.lexists(self.git_dir / name) for name in _UNFINISHED)

    def relative(self, path: str | Path, cwd: str | Path) -> str | None:
        """The file's name in this repository, links followed. It need not exist."""
        try:
            parts = Path(os.path.realpath(self.root / cwd / path)).relative_to(self.root).parts
        except (OSError, ValueError):
            return None
        if not parts or any(part.lower() == ".git" for part in parts):
            return None
        folder = str(self.root)
        for part in parts:
            folder = f"{folder}/{part}"
            if os.path.lexists(f"{folder}/.git"):
                return None
        return "/".join(parts)

    def sendable(
        self,
        relative_paths: Iterable[str],
        timeout: float = _GIT_SECONDS,
        meanwhile: Meanwhile = None,
    ) -> list[str]:
        """Drops ignored files, and all files if Git cannot say. Git never reads its index here."""
        paths = [path for path in relative_paths if can_be_sent(path)]
        ignored = fitting_a_pattern(
            self.root, self.common_dir, self.environ, paths, timeout, meanwhile
        )
        if ignored is None:
            return []
        if ignored:  # a committed file is not ignored, whatever pattern it fits
            listing = ("--literal-pathspecs", "ls-tree", "--name-only", "-z", "HEAD", "--")
            ignored -= set(_names_in(self.git(*listing, *ignored, timeout=timeout) or b""))
        return [path for path in paths if path not in ignored]

    def main_root(self) -> Path | None:
        """For a linked worktree, the working tree that it was added from."""
        is_linked = self.git_dir != self.common_dir and self.common_dir.name == ".git"
        return self.common_dir.parent if is_linked else None

    def worktrees(self, timeout: float = _GIT_SECONDS) -> list["Checkout"] | None:
        """All of this clone's that are still there. None if Git cannot say."""
        if not (listed := self.git_line("worktree", "list", "--porcelain", timeout=timeout)):
            return None
        rows = (line.partition(" ") for line in listed.split("\n"))
        found = (
            _checkout_at(Path(root), self.environ) for key, _, root in rows if key == "worktree"
        )
        return [tree for tree in found if tree and tree.common_dir == self.common_dir]

    def remotes(self, hops: int = _LOCAL_HOPS) -> list[Remote]:
        """`origin` first. A remote on this machine is given by its Git folder."""
        found = []
        for remote in remotes_in(self.config()):
            if remote.host:
                found.append(remote)
                continue
            folder = Path(os.path.realpath((self.main_root() or self.root) / remote.path))
            source = _checkout_at(folder, self.environ)
            found.append(Remote("", str(source.common_dir if source else folder)))
            found += source.remotes(hops - 1) if source and hops else ()
        return list(dict.fromkeys(found))

    def repo_name(self) -> str | None:
        return next((remote.path for remote in self.remotes() if remote.host), None)

    def _folders_loaded_from(self) -> Iterator[Path]:
        """An agent looks upwards from where it was started, which may be in another worktree."""
        folders = {self.root, self.main_root() or self.root}
        if (pwd := self.inherited.get("PWD")) and (around := find_checkout(Path(pwd), {})):
            start = Path(pwd).resolve()
            folders.update(f for f in (start, *start.parents) if f.is_relative_to(around.root))
        yield from folders


def find_checkout(path: Path, environ: Mapping[str, str] | None = None) -> Checkout | None:
    """The innermost working tree around a path, which need not exist.

    A process that serves others passes the caller's `environ`, for Git to find their settings by.
    """
    try:
        path = Path(os.path.realpath(path))
    except (OSError, ValueError):
        return None
    for folder in (path, *path.parents):
        if checkout := _checkout_at(folder, os.environ if environ is None else environ):
            return checkout
    return None


def _checkout_at(root: Path, environ: Mapping[str, str]) -> Checkout | None:
    git_dir = root / ".git"
    if not os.path.lexists(git_dir):
        return None
    if (pointer := _line_in(git_dir)).startswith("gitdir:"):
        git_dir = root / pointer.removeprefix("gitdir:").strip()
    if not os.path.lexists(git_dir / "HEAD"):
        return None
    git_dir = Path(os.path.realpath(git_dir))
    shared = _line_in(git_dir / "commondir")
    common_dir = Path(os.path.realpath(git_dir / shared)) if shared else git_dir
    return Checkout(root, git_dir, common_dir, environ)


def _line_in(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return os.fsdecode(stream.readline(8192)).strip()
    except (OSError, ValueError):
        return ""


def _names_in(listing: bytes) -> list[str]:
    return os.fsdecode(listing).split("\0")[:-1]


def can_be_sent(path: str) -> bool:
    """A name that is not Unicode cannot be put in JSON or a URL."""
    return bool(path) and not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in path)
