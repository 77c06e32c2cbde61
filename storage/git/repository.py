"""One bare repository, as a thread works on it."""

import shutil
import subprocess
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pygit2

from edge.common.files import replace_file
from storage.git import loose
from storage.git.links import Commit, commit_links
from storage.git.program import run_git

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

# Harmless slips of old Git tools, which real histories could shed only with their commit ids.
OLD_FORMS = ("zeroPaddedFilemode", "badTimezone", "missingSpaceBeforeDate")

_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n[fsck]\n" + b"".join(
    f"\t{rule} = ignore\n".encode() for rule in OLD_FORMS
)

for _level in (
    pygit2.enums.ConfigLevel.SYSTEM,
    pygit2.enums.ConfigLevel.XDG,
    pygit2.enums.ConfigLevel.GLOBAL,
):
    pygit2.settings.search_path[_level] = ""  # the host's configuration is none of ours
pygit2.settings.cache_max_size(32 * 2**20)


def create(git_dir: Path, default_stream: str) -> None:
    if git_dir.exists():  # from a creation that never committed, or a database that was lost
        git_dir.rename(git_dir.with_suffix(f".unclaimed-{time.time_ns()}"))
    folders = [git_dir / name for name in ("objects/pack", "refs/heads", "refs/tags", "staged")]
    for folder in folders:
        folder.mkdir(parents=True)
    replace_file(git_dir / "config", _CONFIG)
    replace_file(git_dir / "HEAD", f"ref: refs/heads/{default_stream}\n".encode())
    loose.sync_folders({git_dir.parent.parent, git_dir.parent, *(f.parent for f in folders)})


def discard_scratch(git_dir: Path) -> None:
    """The folders of pushes, checks and packing that a crash left. None may be under way."""
    for folder in git_dir.glob("tmp_*"):
        shutil.rmtree(folder, ignore_errors=True)


class Git:
    """Not for two threads at once.

    Uploaded objects wait in `staged`, out of Git's sight, until publication has checked them.
    """

    def __init__(self, git_dir: Path) -> None:
        self.path = git_dir
        self.objects = git_dir / "objects"
        self.staged = git_dir / "staged"
        self.repository = pygit2.Repository(str(git_dir), pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        self.added_bytes = 0
        self._unsynced: set[Path] = set()

    def run(
        self,
        *arguments: str | bytes,
        stdin: bytes = b"",
        allow: Collection[int] = (0,),
        env: Mapping[str, str] | None = None,
    ) -> "subprocess.CompletedProcess[bytes]":
        return run_git(self.path, *arguments, stdin=stdin, allow=allow, env=env)

    @contextmanager
    def scratch(self, *sources: Path) -> Iterator[Path]:
        """A GIT_OBJECT_DIRECTORY that reads from `sources`. What Git leaves in it goes with it."""
        with TemporaryDirectory(prefix="tmp_scratch_", dir=self.path) as name:
            (info := Path(name, "info")).mkdir()
            (info / "alternates").write_text("".join(f"../{one.name}\n" for one in sources))
            yield Path(name)

    def has(self, oid: str) -> bool:
        """`in self.repository` would read the whole object, and make up the empty tree."""
        return self.repository.odb.exists(oid)

    def links(self, changeset: str) -> Commit:
        """Unlike pygit2's parsing, this leaves it cached in the form that history walks use."""
        found = commit_links(self.repository.odb.read(changeset)[1])
        assert found, f"{changeset} is not a commit"
        return found

    def tree_of(self, changeset: str) -> str:
        """An empty changeset id, such as a new stream's head, has the empty tree."""
        return self.links(changeset).tree if changeset else self.write("tree", b"")

    def is_ancestor(self, older: str, newer: str) -> bool:
        """A commit is its own ancestor, and '' is everyone's."""
        return older in ("", newer) or bool(newer and self.repository.descendant_of(newer, older))

    def write(self, kind: loose.Kind, content: bytes) -> str:
        oid = loose.object_id(kind, content)
        if not self.has(oid):
            with loose.Draft(self.objects) as draft:
                draft.write(loose.envelope_header(kind, len(content)))
                draft.write(content)
                self._unsynced |= draft.keep()
            self.added_bytes += len(content)
        return oid

    def write_commit(
        self, tree: str, parents: Sequence[str], author: str, now: int, message: str
    ) -> str:
        """`author` is an identity, which holds nothing that Git's format forbids."""
        signature = f"{author} <{author}> {now // 1000} +0000"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message.rstrip("\n"), ""]
        return self.write("commit", "\n".join(lines).encode())

    def adopt_staged(self, oid: str) -> None:
        """Moves an uploaded object, which the caller has checked, into the repository."""
        file = loose.path_of(self.staged, oid)
        try:
            self._unsynced |= loose.move_into(self.objects, file, oid)
        except FileNotFoundError:
            if not self.has(oid):  # or another publication was first
                raise

    def sync_later(self, file: Path) -> None:
        """For an object or pack that the `git` program wrote: it syncs files, but not folders."""
        if file.exists():
            self._unsynced |= {file.parent, self.objects}

    def sync(self) -> None:
        """Makes what was written durable. Call it before a transaction names any of it."""
        unsynced, self._unsynced = self._unsynced, set()
        loose.sync_folders(unsynced)
