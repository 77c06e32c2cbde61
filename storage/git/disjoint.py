"""Merges two trees that changed different entries, without starting `git`. Most landings do.

Content merges, conflicts, and renames that must be followed all need an entry that both sides
changed, other than a folder that both kept. So whenever this gives a tree, Git gives the same one.
"""

from storage.git.links import TreeEntry
from storage.git.merge import Merge
from storage.git.repository import Git
from storage.git.trees import FOLDER, USUAL_MODES, entries_of, size_of
from storage.git.trees_editing import NewObjects, encoded

# Past these `git` is quicker. The first bounds the recursion too.
_MOST_FOLDERS = 32
_LARGEST_FOLDER_BYTES = 64 * 1024


class _NeedsGit(Exception):
    pass


def merge(git: Git, base_tree: str, our_tree: str, their_tree: str) -> Merge | None:
    """None if it takes Git to tell. As after Git's merge, `merge.keep` counts the new bytes."""
    made, opened = NewObjects(git), 0

    def merged(*folders: str) -> str:
        nonlocal opened
        opened += 1
        if opened > _MOST_FOLDERS or size_of(git, folders[1]) > _LARGEST_FOLDER_BYTES:
            raise _NeedsGit
        base, ours, theirs = (set(entries_of(git, folder)) for folder in folders)
        entries, before, after = _by_name(ours), _by_name(base - theirs), _by_name(theirs - base)
        for name in before.keys() | after.keys():
            sides = before.get(name), entries.get(name), after.get(name)
            if sides[0] != sides[1]:  # we changed it too
                below = [side[2].hex() for side in sides if side and side[0] == FOLDER]
                if len(below) < len(sides):
                    raise _NeedsGit
                entries[name] = FOLDER, name, bytes.fromhex(merged(*below))
            elif name in after:
                entries[name] = after[name]
            else:
                del entries[name]
        # Git rewrites any other mode in a folder that it merges.
        if not entries or not {entry[0] for entry in entries.values()} <= USUAL_MODES:
            raise _NeedsGit
        return made.add("tree", encoded(entries.values()))

    try:
        tree = merged(base_tree, our_tree, their_tree)
    except _NeedsGit:
        return None
    counted = git.added_bytes
    made.write()
    git.added_bytes = counted
    return Merge(tree, [], {}, set())


def _by_name(entries: set[TreeEntry]) -> dict[bytes, TreeEntry]:
    return {entry[1]: entry for entry in entries}
