"""Makes a tree from another and some changes, opening only the folders on the changed paths."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from io import BytesIO

from storage.git import loose, pack_format
from storage.git.links import TreeEntry
from storage.git.repository import Git
from storage.git.trees import FOLDER, Entry, entries_of, path_text, size_of

MOST_FOLDERS = 100_000
# A loose object costs an fsync; a pack costs a process, and slows later look-ups a little.
_PACK_FROM = 100

Changes = Mapping[bytes, Entry | None]  # None deletes


class BadChange(Exception):
    """The message names the path and the cause."""


@dataclass
class _Folder:
    name: bytes
    parent: "_Folder | None"
    entries: dict[bytes, TreeEntry]
    folders: dict[bytes, "_Folder"] = field(default_factory=dict)
    files: dict[bytes, Entry | None] = field(default_factory=dict)

    def path_of(self, name: bytes) -> str:
        names, folder = [name], self
        while folder.parent:
            names.append(folder.name)
            folder = folder.parent
        return path_text(b"/".join(reversed(names)))


class NewObjects:
    """Holds objects in memory, so that a batch that is refused leaves nothing on the disk."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._held: dict[str, tuple[loose.Kind, bytes]] = {}

    @property
    def size(self) -> int:
        return sum(len(content) for _, content in self._held.values())

    def add(self, kind: loose.Kind, content: bytes) -> str:
        oid = loose.object_id(kind, content)
        if oid not in self._held and not self._git.has(oid):
            self._held[oid] = kind, content
        return oid

    def size_of(self, oid: str) -> int:
        return len(self._held[oid][1]) if oid in self._held else size_of(self._git, oid)

    def read(self, oid: str) -> bytes:
        return self._held[oid][1] if oid in self._held else self._git.repository.odb.read(oid)[1]

    def edited(self, tree: str, changes: Changes) -> str:
        """The id of `tree` after the changes. Deleting what is not there does nothing."""
        root, *below = self._open(tree, changes)
        for folder in reversed(below):
            assert folder.parent
            content, siblings = _encode(folder), folder.parent.entries
            is_file = folder.name in siblings and siblings[folder.name][0] != FOLDER
            if content and is_file and folder.name not in folder.parent.files:
                raise BadChange(f"{folder.parent.path_of(folder.name)} is a file, not a directory")
            if content:
                oid = bytes.fromhex(self.add("tree", content))
                siblings[folder.name] = FOLDER, folder.name, oid
            elif not is_file:
                siblings.pop(folder.name, None)
        return self.add("tree", _encode(root))

    def write(self) -> None:
        if len(self._held) < _PACK_FROM:
            for kind, content in self._held.values():
                self._git.write(kind, content)
            return
        pack = BytesIO()
        pack_format.write(pack, len(self._held), self._held.values(), zlib.Z_BEST_SPEED)
        indexed = self._git.run("index-pack", "--stdin", stdin=pack.getvalue())
        name = indexed.stdout.split()[1].decode()
        self._git.sync_later(self._git.objects / "pack" / f"pack-{name}.pack")
        self._git.added_bytes += self.size

    def _open(self, tree: str, changes: Changes) -> list[_Folder]:
        """Each folder comes after its parent."""
        opened = [_Folder(b"", None, self._entries(tree))]
        for path, entry in changes.items():
            *names, last = path.split(b"/")
            folder = opened[0]
            for name in names:
                if name not in folder.folders:
                    mode, _, oid = folder.entries.get(name, (b"", b"", b""))
                    entries = self._entries(oid.hex() if mode == FOLDER else "")
                    folder.folders[name] = _Folder(name, folder, entries)
                    opened.append(folder.folders[name])
                folder = folder.folders[name]
            folder.files[last] = entry
            if len(opened) > MOST_FOLDERS:
                raise BadChange(f"one batch may touch at most {MOST_FOLDERS} directories")
        return opened

    def _entries(self, tree: str) -> dict[bytes, TreeEntry]:
        return {entry[1]: entry for entry in entries_of(self._git, tree)}


def _encode(folder: _Folder) -> bytes:
    """Call it once the folders below have been put into `entries`."""
    entries = folder.entries
    for name, entry in folder.files.items():
        if name in entries and entries[name][0] == FOLDER:
            # Deleting a file to make way for a folder of that name is fine.
            if entry or name not in folder.folders:
                raise BadChange(f"{folder.path_of(name)} is a directory; delete the files in it")
        elif entry:
            entries[name] = entry.mode, name, bytes.fromhex(entry.oid)
        else:
            entries.pop(name, None)
    return encoded(entries.values())


def encoded(entries: Iterable[TreeEntry]) -> bytes:
    """A tree's content. Git sorts a folder as if its name ended with a slash."""
    ordered = sorted(entries, key=lambda e: e[1] + b"/" if e[0] == FOLDER else e[1])
    return b"".join([b"%s %s\0%s" % entry for entry in ordered])
