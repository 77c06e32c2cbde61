"""What a pushed head would bring to a stream, commit by commit."""

from collections.abc import Iterable
from typing import NamedTuple

from storage.git.repository import Git

_MOST_COMMITS = 1000


class Change(NamedTuple):
    id: str
    authored: bytes  # who and when
    subject: bytes
    body: bytes
    paths: list[bytes]


def between(git: Git, bases: Iterable[str], head: str) -> list[Change]:
    """The newest of the commits that `head` has and `bases` lack, each before its parents."""
    said = git.run(
        *("log", f"--max-count={_MOST_COMMITS}", "--topo-order", "--name-only", "--no-renames"),
        "--format=%x00%H%x00%an <%ae> %at%x00%s%x00%b%x00",
        *(head, *(f"^{base}" for base in bases if base), "--"),
    )
    fields = iter(said.stdout.split(b"\0")[1:])
    return [
        Change(oid.decode(), authored, subject, body, list(filter(None, paths.split(b"\n"))))
        for oid, authored, subject, body, paths in zip(*[fields] * 5, strict=True)
    ]
