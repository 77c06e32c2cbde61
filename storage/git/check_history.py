"""Decides whether uploaded history may be published: whole, within limits, and sound to Git."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from storage.git import inventory, links, loose, pack_format, program, stored
from storage.git.repository import EMPTY_TREE, Git

NewCommits = list[tuple[str, list[str]]]

# Well inside Python's stack, and far past any real tree.
DEEPEST_TREE = 400


class Rejected(Exception):
    """The message says what is wrong with the history."""


class Incomplete(Exception):
    def __init__(self, missing: Iterable[str]) -> None:
        self.missing = sorted(missing)


class Bounds(NamedTuple):
    changesets: int
    parents: int
    files_changed: int
    message_bytes: int


def _new_commits(git: Git, head: str, is_published: Callable[[str], bool], most: int) -> NewCommits:
    """Each unpublished commit that `head` leads to, with its parents. Parents come first."""
    ordered: NewCommits = []
    seen: set[str] = set()
    waiting: list[tuple[str, list[str] | None]] = [(head, None)]
    found = 0
    while waiting:
        oid, parents = waiting.pop()
        if parents is not None:
            ordered.append((oid, parents))
        elif oid not in seen:
            seen.add(oid)
            if is_published(oid):
                continue
            if (found := found + 1) > most:
                raise Rejected(f"Over {most} changesets are new. Publish an ancestor first.")
            parents = _commit(git, oid)[0].parents
            waiting += [(oid, parents), *((parent, None) for parent in parents)]
    return ordered


def admit(
    git: Git, head: str, is_published: Callable[[str], bool], bounds: Bounds
) -> tuple[NewCommits, int]:
    """Moves the head's history into the repository. Also gives how many blobs that moved."""
    try:
        commits = _new_commits(git, head, is_published, bounds.changesets)
    except stored.Missing as missing:
        raise Incomplete([missing.oid]) from None
    closure = _Closure(git, bounds)
    for oid, _ in commits:
        closure.add_commit(oid)
    if closure.missing:
        raise Incomplete(closure.missing)
    # What the repository holds was judged as it came in, and a push allows a few older forms.
    kinds = closure.kinds.items()
    if unjudged := [(oid, kind) for oid, kind in kinds if kind != "blob" and not git.has(oid)]:
        _apply_strict_rules(git, unjudged)
    staged = [oid for oid in closure.kinds if loose.path_of(git.staged, oid).exists()]
    for oid in staged:
        git.adopt_staged(oid)
    inventory.freshen(git, [head])  # nothing names it yet
    return commits, sum(closure.kinds[oid] == "blob" for oid in staged)


def _content(git: Git, oid: str, kind: str) -> bytes:
    if (content := stored.read(git, oid, kind)) is None:
        raise _wrong_kind(git, oid, kind)
    return content


def _wrong_kind(git: Git, oid: str, wanted: str) -> Rejected:
    return Rejected(f"{oid} is a {stored.header(git, oid).kind}, where a {wanted} is needed.")


def _commit(git: Git, oid: str) -> tuple[links.Commit, bytes]:
    content = _content(git, oid, "commit")
    if not (commit := links.commit_links(content)):
        raise Rejected(f"Commit {oid} does not start with its tree.")
    return commit, content.partition(b"\n\n")[2]


def _entries(git: Git, tree: str) -> frozenset[links.TreeEntry]:
    return frozenset(links.tree_entries(_content(git, tree, "tree")))


class _Closure:
    """What commits add to their parents, found in time that follows the change."""

    def __init__(self, git: Git, bounds: Bounds) -> None:
        self.kinds: dict[str, str] = {}  # each after all that it refers to
        self.missing: set[str] = set()
        self._git, self._bounds = git, bounds
        self._compared: dict[tuple[str, frozenset[str]], tuple[int, int]] = {}

    def add_commit(self, oid: str) -> None:
        (tree, parents), message = _commit(self._git, oid)
        bounds = self._bounds
        if len(parents) > bounds.parents:
            raise Rejected(f"Commit {oid} has over {bounds.parents} parents.")
        if len(message) > bounds.message_bytes:
            raise Rejected(f"Commit {oid} has a message of over {bounds.message_bytes} bytes.")
        before = frozenset(_commit(self._git, parent)[0].tree for parent in parents)
        if self._add_tree(tree, before, 0, bounds.files_changed)[0] > bounds.files_changed:
            raise Rejected(f"Commit {oid} adds or alters over {bounds.files_changed} files.")
        self.kinds[oid] = "commit"

    def _add_tree(
        self, tree: str, before: frozenset[str], depth: int, allowed: int
    ) -> tuple[int, int]:
        """How many files differ from all the trees `before`, and how many levels that spans.

        A folder that appears many times is read once and counted each time, so a few small trees
        cannot stand for a billion files. Counting stops once it is sure to pass `allowed`.
        """
        if tree in before or not self._is_stored(tree, "tree"):
            return 0, 0
        if (tree, before) not in self._compared and depth < DEEPEST_TREE:
            self._compared[tree, before] = self._compare(tree, before, depth, allowed)
            self.kinds[tree] = "tree"
        files, levels = self._compared.get((tree, before), (0, 1))
        if depth + levels > DEEPEST_TREE:
            raise Rejected(f"Folders are nested over {DEEPEST_TREE} deep.")
        return files, levels

    def _compare(
        self, tree: str, before: frozenset[str], depth: int, allowed: int
    ) -> tuple[int, int]:
        changed, folders_before = self._difference(tree, before)
        files, levels = len(changed), 0
        for mode, name, raw in changed:
            if files > allowed:
                break
            if (kind := links.kind_of_entry(mode)) == "tree":
                old = frozenset(folders_before.get(name, ()))
                inside, below = self._add_tree(raw.hex(), old, depth + 1, allowed - files + 1)
                files, levels = files + max(inside - 1, 0), max(levels, below)
            elif kind == "blob" and self._is_stored(raw.hex(), "blob"):
                self.kinds[raw.hex()] = "blob"
        return files, levels + 1

    def _difference(
        self, tree: str, before: frozenset[str]
    ) -> tuple[set[links.TreeEntry], dict[bytes, set[str]]]:
        """The entries that none of `before` has, and by name, the folders that they replace."""
        entries = _entries(self._git, tree)
        changed, folders_before = set(entries), defaultdict(set)
        for old in before:
            earlier = _entries(self._git, old) if self._is_stored(old, "tree") else frozenset()
            changed -= earlier
            for mode, name, raw in earlier - entries:
                if links.kind_of_entry(mode) == "tree":
                    folders_before[name].add(raw.hex())
        return changed, folders_before

    def _is_stored(self, oid: str, kind: str) -> bool:
        if self.kinds.get(oid) == kind:
            return True
        if oid == EMPTY_TREE:  # clients take it for granted
            self._git.write("tree", b"")
        try:
            if stored.header(self._git, oid).kind != kind:
                raise _wrong_kind(self._git, oid, kind)
        except stored.Missing:
            if not int(oid, 16):
                raise Rejected("A tree or commit refers to the null id.") from None
            self.missing.add(oid)
            return False
        return True


def _apply_strict_rules(git: Git, objects: list[tuple[str, str]]) -> None:
    """`index-pack --strict` applies fsck's rules to one pack, here a throwaway.

    Blobs stay out of it: Git finds those that it has rules for, such as .gitmodules, by itself.
    """
    with git.scratch(git.staged, git.objects) as scratch:
        with (scratch / "new.pack").open("wb") as pack:
            contents = ((kind, _content(git, oid, kind)) for oid, kind in objects)
            pack_format.write(pack, len(objects), contents, level=0)
        result = git.run(
            *("-c", "core.fsync=none", "index-pack", "--strict", "--threads=1"),
            str(scratch / "new.pack"),
            allow=(0, 128),
            env={"GIT_OBJECT_DIRECTORY": str(scratch)},
        )
    if result.returncode:
        raise Rejected(f"Git's fsck rules refuse it: {program.complaint(result.stderr, git.path)}")
