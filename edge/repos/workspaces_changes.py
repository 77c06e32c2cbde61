"""Checks a caller's file changes, and makes a changeset of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from edge.common.agwp import agwp_pb2 as pb
from edge.common.git_ids import FULL_ID
from edge.core.errors import Code, Refusal
from edge.repos import objects
from edge.repos.edit import over_quota
from edge.repos.limits import invalid
from edge.repos.paths import checked_path, holds_git_settings
from storage.git import trees
from storage.git.repository import Git
from storage.git.trees import Entry
from storage.git.trees_editing import BadChange, NewObjects
from storage.git.trees_settings import check_settings_files
from storage.repos import Repo

_LONGEST_LINK = 4095  # bytes; a longer one cannot be checked out
_MODES = {
    "": trees.REGULAR,
    "regular": trees.REGULAR,
    "file": trees.REGULAR,
    "symlink": trees.SYMLINK,
    "submodule": trees.SUBMODULE,
}


class Author(NamedTuple):
    identity: str
    now: int


class Made(NamedTuple):
    changeset: str
    parents: list[str]
    added_bytes: int


class Batch:
    """Nothing is written until `commit`."""

    def __init__(self, git: Git, repo: Repo, field: str) -> None:
        self._git, self._repo, self._field = git, repo, field
        self._new = NewObjects(git)
        self.changes: dict[bytes, Entry | None] = {}

    def take(self, changes: Sequence[pb.FileChange], known: Mapping[str, bytes]) -> None:
        """A path in `known` is one that we reported, so it is taken even if it breaks the rule."""
        last: dict[bytes, tuple[pb.FileChange, str]] = {}
        for index, change in enumerate(changes):
            field = f"{self._field}[{index}]"
            if change.op not in ("", "put", "delete"):
                raise invalid(f"{field}.op: expected put or delete.")
            if change.file_type not in _MODES:
                raise invalid(f"{field}.file_type: expected regular, symlink or submodule.")
            path = known.get(change.path) or checked_path(change.path, f"{field}.path").encode()
            last[path] = change, field
        for path, (change, field) in last.items():
            self.changes[path] = None if change.op == "delete" else self._entry(change, field)

    def applied_to(self, tree: str) -> str:
        settings = {
            path: entry
            for path, entry in self.changes.items()
            if entry and holds_git_settings(trees.path_text(path))
        }
        with self._refusing_bad_changes():
            if settings:
                check_settings_files(self._new, settings)
            return self._new.edited(tree, self.changes)

    def commit(
        self, tree: str, parents: list[str], author: Author, message: str, merge_bytes: int = 0
    ) -> Made:
        # The transaction has the last word. This keeps a full repository's disk from growing.
        quota = self._repo.max_total_object_bytes
        if quota and self._repo.object_bytes + self._new.size + merge_bytes + len(message) > quota:
            raise over_quota(f"{quota} bytes of objects")
        self._new.write()
        changeset = self._git.write_commit(tree, parents, *author, message)
        return Made(changeset, parents, self._git.added_bytes + merge_bytes)

    def _entry(self, change: pb.FileChange, field: str) -> Entry:
        mode = _MODES[change.file_type]
        if change.blob_id and not FULL_ID.fullmatch(change.blob_id):
            raise invalid(f"{field}.blob_id: expected 40 lowercase hex digits.")
        if mode == trees.SUBMODULE:
            if not change.blob_id.strip("0"):
                raise invalid(f"{field}.blob_id: a submodule needs the id of its commit.")
            return Entry(mode, change.blob_id)
        oid = self._blob(change, field)
        if mode == trees.SYMLINK and (
            not 0 < self._new.size_of(oid) <= _LONGEST_LINK or b"\0" in self._new.read(oid)
        ):
            raise invalid(
                f"{field}: a symlink's target is 1 to {_LONGEST_LINK} bytes, with no NUL."
            )
        return Entry(trees.EXECUTABLE if change.executable and mode == trees.REGULAR else mode, oid)

    def _blob(self, change: pb.FileChange, field: str) -> str:
        if change.blob_id:
            if not objects.adopt_blob(self._git, change.blob_id):
                message = f"{field}.blob_id: no blob with that id has been uploaded."
                raise Refusal(Code.object_missing, message, object_id=change.blob_id)
            return change.blob_id
        content = change.content
        if 0 < self._repo.max_object_bytes < len(content):
            raise over_quota(f"{self._repo.max_object_bytes} bytes in one object")
        return self._new.add("blob", content)

    @contextmanager
    def _refusing_bad_changes(self) -> Iterator[None]:
        try:
            yield
        except BadChange as bad:
            raise invalid(f"{self._field}: {bad}.") from None
