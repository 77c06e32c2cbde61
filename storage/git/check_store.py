"""Looks for damage in a repository's objects. Writers may be at work, but not GC."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from storage.git import inventory, links, stored
from storage.git.repository import Git

_BROKEN_RULE = re.compile(r"^error in \w+ ([0-9a-f]{40}): (\w+)", re.MULTILINE)
_BAD_PACK = re.compile(r"^(?:error|fatal): .*?(pack-[0-9a-f]{40})", re.MULTILINE)


class Issue(NamedTuple):
    kind: str
    object: str
    detail: str


def check(git: Git, generations: Mapping[str, int], roots: set[str]) -> tuple[set[Issue], int]:
    """`generations` holds the published changesets. Also gives how many objects are stored."""
    damage: dict[str, stored.Missing | stored.Corrupt] = {}

    def note(found: stored.Missing | stored.Corrupt) -> None:
        damage.setdefault(found.oid, found)

    staged = set(inventory.loose_ids(git.staged))
    everything = staged.union(
        inventory.loose_ids(git.objects), *map(inventory.packed_ids, inventory.packs(git.objects))
    )
    needed: set[str] = set()
    stored.reach(git, [*generations, *roots], needed, note)
    for oid in needed & staged:  # a lost object that has been uploaded again
        with suppress(stored.Missing, stored.Corrupt):
            stored.verify(git, oid)
            git.adopt_staged(oid)
    # Git hashes faster, but gives up at some damage, and blames refs that are on the move. So
    # when it finds fault, each object is hashed again here.
    verdict = git.run("fsck", "--strict", "--no-dangling", "--no-progress", allow=range(256))
    for oid in everything if verdict.returncode else staged:
        try:
            stored.verify(git, oid)
        except (stored.Missing, stored.Corrupt) as found:
            note(found)
    return {
        *map(_issue, damage.values()),
        *_complaints(verdict.stderr.decode(errors="replace")),
        *_history_issues(git, generations),
    }, len(everything)


def _issue(damage: stored.Missing | stored.Corrupt) -> Issue:
    if isinstance(damage, stored.Corrupt):
        return Issue("corrupt_object", damage.oid, f"{damage.cause.capitalize()}.")
    return Issue("missing_object", damage.oid, "It is needed, and is not stored.")


def _complaints(said: str) -> Iterator[Issue]:
    for oid, rule in _BROKEN_RULE.findall(said):
        yield Issue("invalid_object", oid, f"It breaks Git's rule {rule}.")
    for pack in _BAD_PACK.findall(said):
        yield Issue("corrupt_pack", pack, "The pack or its index is damaged.")


def _history_issues(git: Git, generations: Mapping[str, int]) -> Iterator[Issue]:
    for oid, generation in generations.items():
        with suppress(stored.Missing, stored.Corrupt):  # reported already
            if not (commit := links.commit_links(stored.read(git, oid, "commit") or b"")):
                yield Issue("history_mismatch", oid, "It is published, and is not a commit.")
            elif unpublished := [one for one in commit.parents if one not in generations]:
                yield Issue("history_mismatch", oid, f"Parent {unpublished[0]} is not published.")
            elif generation != 1 + max((generations[one] for one in commit.parents), default=0):
                yield Issue("history_mismatch", oid, "Its generation does not follow its parents'.")
