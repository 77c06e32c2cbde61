"""Where a pushed pack waits until it has been checked. The repository sees nothing of it."""

import secrets
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from storage.git import loose, program
from storage.git.check_history import NewCommits, Rejected
from storage.git.program import as_lines
from storage.git.quarantine_trees import Read, Trees
from storage.git.repository import EMPTY_TREE, OLD_FORMS, Git

# Every pack slows each later look-up, so a small one is unpacked. An object costs an fsync.
_UNPACKED_OBJECTS, _UNPACKED_BYTES = 32, 2**20
_LARGEST_READ_WHOLE = 16 * 2**20  # a commit, tree or tag
_IDS_AT_ONCE = 20_000
_STRICT = "--strict=" + ",".join(f"{rule}=ignore" for rule in OLD_FORMS)
_SIGNS_OF_A_GAP = ("did not receive expected object", "unresolved delta", "bad object", "missing")


class Gap(Rejected):
    """The push refers to an object that is in neither the pack nor the repository."""


class TooLarge(Rejected):
    pass


class Target(NamedTuple):
    """What a pushed ref would name."""

    kind: str
    changeset: str  # '' if it leads to no commit


@dataclass
class Additions:
    """The pack's objects that the repository lacks."""

    count: int = 0
    size: int = 0
    largest: tuple[int, str] = (0, "")  # its size and id
    first_few: list[tuple[str, str]] = field(default_factory=list)  # ids and kinds

    def note(self, oid: str, kind: str, size: int) -> None:
        self.count, self.size = self.count + 1, self.size + size
        self.largest = max(self.largest, (size, oid))
        if self.count <= _UNPACKED_OBJECTS:
            self.first_few.append((oid, kind))


class Quarantine:
    """Its methods block, and are called in the order in which they stand."""

    def __init__(self, git_dir: Path) -> None:
        self._git_dir = git_dir
        self._path = git_dir / f"tmp_push_{secrets.token_hex(8)}"
        self._incoming = self._path / "incoming"
        self._alone = {"GIT_OBJECT_DIRECTORY": str(self._path)}
        objects = _quoted(git_dir / "objects")
        self._with_repository = self._alone | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}

    def append(self, data: bytes) -> None:
        self._path.mkdir(exist_ok=True)
        with self._incoming.open("ab") as file:
            file.write(data)

    def index(self, largest_object: int) -> None:
        """Hashes each object, completes a thin pack, and applies fsck's rules."""
        (self._path / "pack").mkdir(parents=True)
        if not self._incoming.exists():
            return
        # Or a delta of a few bytes could ask for any amount of memory.
        limit = {"GIT_ALLOC_LIMIT": str(largest_object + 2**20)}
        with self._incoming.open("rb") as pack:
            self._run("index-pack", "--stdin", "--fix-thin", _STRICT, stdin=pack, **limit)
        self._incoming.unlink()

    def targets(self, tips: Collection[str]) -> dict[str, Target]:
        asked = as_lines(name for tip in tips for name in (tip, f"{tip}^{{}}"))
        said = self._run("cat-file", "--batch-check", stdin=asked)
        found = [line.split()[:2] for line in said.splitlines()]
        if absent := next((name for name, kind in found if kind == "missing"), None):
            raise Gap(f"{absent[:40]} is missing")
        return {
            tip: Target(kind, peeled if peeled_kind == "commit" else "")
            for (tip, kind), (peeled, peeled_kind) in zip(found[::2], found[1::2], strict=True)
        }

    def contains(self, newer: str, older: str) -> bool:
        """False too if `older` is no commit."""
        asked = "merge-base", "--is-ancestor", older, newer
        ran = program.run_git(self._git_dir, *asked, allow=(0, 1, 128), env=self._with_repository)
        return ran.returncode == 0

    def new_commits(self, tips: Collection[str], heads: Iterable[str]) -> NewCommits:
        """Those that `tips` lead to and `heads` do not. Raises Gap unless all of it is stored."""
        span = as_lines([*tips, *(f"^{head}" for head in heads)])
        self._run("rev-list", "--objects", "--quiet", "--stdin", stdin=span)
        said = self._run(
            "rev-list", "--parents", "--topo-order", "--reverse", "--stdin", stdin=span
        )
        return [(oid, parents) for oid, *parents in map(str.split, said.splitlines())]

    def additions(self) -> Additions:
        """Raises Rejected if the rest of the server could not work on one of them."""
        additions, trees = Additions(), Trees()
        for oid, kind, size in self._new_objects():
            additions.note(oid, kind, size)
            if kind != "blob" and size > _LARGEST_READ_WHOLE:
                raise Rejected(f"{kind} {oid} is over {_LARGEST_READ_WHOLE >> 20} MiB")
            if kind == "tree":
                trees.add(bytes.fromhex(oid))
        with self._reading() as read:
            trees.check(read)
        return additions

    def release(self, additions: Additions, git: Git) -> None:
        """Moves the new objects into the repository."""
        if additions.count <= _UNPACKED_OBJECTS and additions.size <= _UNPACKED_BYTES:
            with self._reading() as read:
                for oid, kind in additions.first_few:
                    git.write(cast(loose.Kind, kind), next(read([oid])))
            return
        for pack in (self._path / "pack").glob("pack-*.pack"):
            for file in (pack, pack.with_suffix(".idx")):  # Git sees a pack once it has an index
                git.sync_later(file.replace(git.objects / "pack" / file.name))

    def discard(self) -> None:
        shutil.rmtree(self._path, ignore_errors=True)

    def _new_objects(self) -> Iterator[tuple[str, str, int]]:
        everything = "--batch-check", "--batch-all-objects", "--unordered", "--buffer"
        with self._cat_file(self._alone, *everything) as (_, listing):
            while some := [line.decode().split() for line in islice(listing, _IDS_AT_ONCE)]:
                asked = "cat-file", "--batch-check=%(objectname)", "--buffer"
                said = program.run_git(
                    self._git_dir, *asked, stdin=as_lines(one[0] for one in some)
                )
                for (oid, kind, size), answer in zip(some, said.stdout.splitlines(), strict=True):
                    # Git makes up the empty tree when asked, but `git fsck` wants it stored.
                    if answer.endswith(b" missing") or oid == EMPTY_TREE:
                        yield oid, kind, int(size)

    @contextmanager
    def _reading(self) -> Iterator[Read]:
        """By Git, since libgit2 would map the pack into the server's memory."""
        with self._cat_file(self._with_repository, "--batch=%(objectsize)") as (asked, answers):

            def read(oids: Sequence[str]) -> Iterator[bytes]:
                asked.write(as_lines(oids))
                asked.flush()
                for oid in oids:
                    if not (size := answers.readline().strip()).isdigit():
                        raise Gap(f"{oid} is missing")
                    yield answers.read(int(size) + 1)[:-1]

            yield read

    @contextmanager
    def _cat_file(
        self, env: dict[str, str], *options: str
    ) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with subprocess.Popen(
            [program.executable(), "cat-file", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=program.environment(self._git_dir, env),
        ) as process:
            assert process.stdin
            assert process.stdout
            yield process.stdin, process.stdout
            process.stdin.close()
            if process.wait():  # or a listing that was cut short would pass for the whole
                raise subprocess.CalledProcessError(process.returncode, "git cat-file")

    def _run(self, *arguments: str, stdin: program.Input, **variables: str) -> str:
        env = self._with_repository | variables
        try:
            return program.run_git(self._git_dir, *arguments, stdin=stdin, env=env).stdout.decode()
        except program.GitFailed as failure:
            said = program.complaint(failure.stderr.encode(), self._git_dir)
            if "attempting to allocate" in said:
                raise TooLarge(said) from None
            is_gap = not said.startswith("object ") and any(s in said for s in _SIGNS_OF_A_GAP)
            raise (Gap if is_gap else Rejected)(said) from None


def _quoted(path: Path) -> str:
    """As C does, or Git would split the path at a colon."""
    return '"{}"'.format(str(path).replace("\\", "\\\\").replace('"', '\\"'))
