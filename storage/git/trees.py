"""Reads and compares trees, opening only the folders that differ.

Nothing here recurses, since a path may be 2,048 folders deep.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from storage.git import links
from storage.git.repository import EMPTY_TREE, Git

REGULAR, EXECUTABLE, SYMLINK = b"100644", b"100755", b"120000"
SUBMODULE, FOLDER = b"160000", b"40000"

USUAL_MODES = {REGULAR, EXECUTABLE, SYMLINK, SUBMODULE, FOLDER}


class Entry(NamedTuple):
    mode: bytes
    oid: str


def path_text(path: bytes) -> str:
    """Bytes that are not UTF-8 are shown as `\\xNN`."""
    return path.decode(errors="backslashreplace")


def entries_as_stored(git: Git, tree: str) -> list[links.TreeEntry]:
    """Several times quicker than making a pygit2 object of each. '' is the empty tree."""
    return [] if tree in ("", EMPTY_TREE) else links.tree_entries(git.repository.odb.read(tree)[1])


def entries_of(git: Git, tree: str) -> list[links.TreeEntry]:
    """With each mode in its usual spelling."""
    entries = entries_as_stored(git, tree)
    if USUAL_MODES.issuperset(map(itemgetter(0), entries)):
        return entries
    # Old tools wrote folders as 040000 or 40755, and Git takes those too.
    return [
        (FOLDER if links.kind_of_entry(mode) == "tree" else mode.lstrip(b"0"), name, oid)
        for mode, name, oid in entries
    ]


def size_of(git: Git, oid: str) -> int:
    return git.repository.odb.read_header(oid)[1]


class Finder:
    """Looks up many paths, reading each folder once."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._folders: dict[str, dict[bytes, links.TreeEntry]] = {}

    def entry(self, tree: str, path: bytes) -> Entry | None:
        mode, oid = FOLDER, tree
        for name in path.split(b"/"):
            if mode != FOLDER:
                return None
            if oid not in self._folders:
                self._folders[oid] = {entry[1]: entry for entry in entries_of(self._git, oid)}
            if not (found := self._folders[oid].get(name)):
                return None
            mode, oid = found[0], found[2].hex()
        return Entry(mode, oid)


def entries_in_neither(git: Git, tree: str, one: str, other: str) -> Iterator[tuple[bytes, Entry]]:
    """What `tree` holds that neither of the others has at that path, folders included."""
    waiting = [(b"", tree, [one, other])] if tree not in (one, other) else []
    while waiting:
        path, folder, sides = waiting.pop()
        yield path, Entry(FOLDER, folder)
        known = [entries_of(git, side) for side in sides]
        prefix = path and path + b"/"
        below: dict[bytes, tuple[str, list[str]]] = {}
        for mode, name, oid in set(entries_of(git, folder)).difference(*known):
            if mode == FOLDER:
                below[name] = oid.hex(), []
            else:
                yield prefix + name, Entry(mode, oid.hex())
        for entries in known if below else ():
            for mode, name, oid in entries:
                if name in below and mode == FOLDER:
                    below[name][1].append(oid.hex())
        waiting += [(prefix + name, *trees) for name, trees in below.items()]
