"""Asks `git` about commits and their ancestry."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from storage.git.output import records
from storage.git.program import as_lines
from storage.git.recent import Recent
from storage.git.repository import Git

_ID_DIGITS = 40
_YEAR_10000 = 253_402_300_800

# Oldest first means walking to the end for any page, so a walk is kept for the pages after it.
_walks: Recent[bytes] = Recent(32 * 2**20)  # bytes


class Node(NamedTuple):
    committed: int
    parents: list[str]


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    timestamp_ms: int
    message: str


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def author_text(name: bytes, email: bytes) -> str:
    """What this server commits has an identity for both."""
    return text(name if name == email else b"%s <%s>" % (name, email))


def milliseconds(seconds: bytes) -> int:
    """0 for a date that makes no sense."""
    return int(seconds) * 1000 if seconds.isdigit() and int(seconds) < _YEAR_10000 else 0


def commits(git: Git, ids: Sequence[str], most_bytes: int) -> list[Commit]:
    """The first of them, and as many more as fit."""
    found: list[Commit] = []
    shown = ("--no-walk=unsorted", "-z", "--format=%H%n%P%n%an%n%ae%n%at%n%B")
    with records(git, "log", *shown, "--stdin", stdin=as_lines(ids), end=b"\0") as output:
        for record in output:
            if (most_bytes := most_bytes - len(record)) < 0 and found:
                break
            oid, parents, name, email, seconds, message = record.split(b"\n", 5)
            author, when = author_text(name, email), milliseconds(seconds)
            said = text(message).rstrip("\n")
            found.append(Commit(oid.decode(), parents.decode().split(), author, when, said))
    return found


def graph(git: Git, starts: Iterable[str], most: int, path: bytes = b"") -> dict[str, Node]:
    """The first commits that `git log` meets, in that order.

    With a path, those that changed it, and their parents are the nearest that changed it too.
    """
    options = ("--timestamp", "--parents", f"--max-count={most}", "--stdin", "--")
    nodes = {}
    with records(
        git, "rev-list", *options, *filter(None, [path]), stdin=as_lines(starts)
    ) as output:
        for line in output:
            committed, oid, *parents = line.decode().split()
            nodes[oid] = Node(int(committed), parents)
    return nodes


def commit_times(git: Git, ids: Collection[str]) -> dict[str, int]:
    if not ids:
        return {}
    with records(
        git, "rev-list", "--no-walk", "--timestamp", "--stdin", stdin=as_lines(ids)
    ) as found:
        return {oid.decode(): int(committed) for committed, oid in map(bytes.split, found)}


def parents_outside(nodes: dict[str, Node]) -> set[str]:
    return {parent for node in nodes.values() for parent in node.parents if parent not in nodes}


def ancestors(git: Git, want: Iterable[str], have: Iterable[str], span: range) -> list[str]:
    """Part of the list, parents first, of what `want` leads to and `have` does not."""
    asked = as_lines([*sorted(want), *(f"^{oid}" for oid in sorted(have))])
    key = hashlib.sha256(asked).digest()
    if (walk := _walks.get(key)) is None:
        with records(git, "rev-list", "--topo-order", "--reverse", "--stdin", stdin=asked) as ids:
            walk = b"".join(ids)
        if len(walk) > span.stop * _ID_DIGITS:
            _walks.keep(key, walk, max(len(walk), 1000))
    part = walk[span.start * _ID_DIGITS : span.stop * _ID_DIGITS].decode()
    return [part[at : at + _ID_DIGITS] for at in range(0, len(part), _ID_DIGITS)]


def merge_bases(git: Git, one: str, other: str) -> list[str]:
    with records(git, "merge-base", "--all", one, other, or_exit=1) as bases:
        return [base.decode() for base in bases]
