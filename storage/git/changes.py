"""The paths at which two trees differ, as a policy must see them."""

from collections.abc import Collection
from functools import cache

from storage.git import links, stored
from storage.git.repository import EMPTY_TREE, Git
from storage.git.trees import FOLDER, Entry, entries_as_stored, path_text

# Trees can share folders, so a few kilobytes of them can unfold to more than any memory holds.
MOST_ENTRIES = 500_000
MOST_PATH_BYTES = 64 * 2**20

_Pair = tuple[str, str]  # a folder's old id and its new one; '' where there is none


class TooManyChanges(Exception):
    def __init__(self) -> None:
        super().__init__(
            f"Over {MOST_ENTRIES} files and folders differ, or their paths have over "
            f"{MOST_PATH_BYTES // 2**20} MiB."
        )


def changed_paths(git: Git, old_tree: str, new_tree: str) -> list[str]:
    """Every path added, removed or altered, in order. A rename gives both of its ends."""
    return [path_text(path) for path in changed_raw_paths(git, old_tree, new_tree)]


def changed_raw_paths(
    git: Git, old_tree: str, new_tree: str, only: Collection[bytes] = ()
) -> list[bytes]:
    """Opens only the folders that differ. An empty folder that comes or goes is a path too.

    `only` narrows the comparison to those files and folders.
    """

    @cache
    def difference(old: str, new: str) -> tuple[set[bytes], dict[bytes, _Pair]]:
        return _difference(_entries(git, old), _entries(git, new))

    changed: set[bytes] = set()
    asked = {path + b"/" for path in only}
    waiting = [(b"", (old_tree, new_tree), bool(only))]
    entries = path_bytes = 0
    while waiting:
        prefix, pair, is_narrowed = waiting.pop()
        leaves, folders = difference(*pair)
        if is_narrowed := is_narrowed and prefix not in asked:
            on_the_way = {
                path[len(prefix) :].partition(b"/")[0] for path in asked if path.startswith(prefix)
            }
            leaves = {name for name in leaves & on_the_way if prefix + name in only}
            folders = {name: folders[name] for name in folders.keys() & on_the_way}
        names = [*leaves, *folders]
        entries += len(names)
        path_bytes += len(prefix) * len(names) + sum(map(len, names))
        if entries > MOST_ENTRIES or path_bytes > MOST_PATH_BYTES:
            raise TooManyChanges
        changed.update(prefix + name for name in leaves)
        waiting += [(prefix + name + b"/", below, is_narrowed) for name, below in folders.items()]
    return sorted(changed)


def files_below(git: Git, folder: bytes, entry: Entry | None) -> list[bytes]:
    """None, unless `entry` is a folder."""
    if not entry or entry.mode != FOLDER:
        return []
    return [folder + b"/" + name for name in changed_raw_paths(git, "", entry.oid)]


def _entries(git: Git, tree: str) -> set[links.TreeEntry]:
    """As stored, since a policy must see a change even to the spelling of a mode."""
    try:
        return set(entries_as_stored(git, tree))
    except stored.UNREADABLE:
        stored.verify(git, tree)  # which names the damage
        raise


def _difference(
    before: set[links.TreeEntry], after: set[links.TreeEntry]
) -> tuple[set[bytes], dict[bytes, _Pair]]:
    leaves: set[bytes] = set()
    old: dict[bytes, str] = {}
    new: dict[bytes, str] = {}
    for folders, entries in ((old, before - after), (new, after - before)):
        for mode, name, raw in entries:
            if links.kind_of_entry(mode) == "tree":  # Git takes many modes for a folder's
                folders[name] = raw.hex()
            else:
                leaves.add(name)
    pairs = {name: (old.get(name, ""), new.get(name, "")) for name in old.keys() | new.keys()}
    leaves.update(name for name, pair in pairs.items() if set(pair) == {"", EMPTY_TREE})
    return leaves, pairs
