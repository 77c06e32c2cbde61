"""The rule for whether two developers' edits to a file have been dealt with."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.common.paths import match_key
from edge.common.times import iso
from edge.rooms.answers import Resolution
from edge.rooms.visit import Visit
from storage import resolutions
from storage.resolutions import StoredResolution


class Edit(NamedTuple):
    """A developer's newest edit, at `(ts, id)`; the id orders things within a millisecond."""

    developer_key: str
    at: tuple[int, int]


class Settles(NamedTuple):
    """Which pairs a resolution covers."""

    resolution: StoredResolution
    resolver_keys: frozenset[str]
    party_keys: frozenset[str]

    def reaches(self, edit: Edit) -> bool:
        key = edit.developer_key
        is_unchanged = edit.at < (self.resolution.ts, self.resolution.frame_id)
        return is_unchanged and (key in self.party_keys or key in self.resolver_keys)

    def speaks_for(self, key: str) -> bool:
        """A party speaks only for their own pairs, and an outsider for all of them."""
        return key in self.resolver_keys or self.resolver_keys.isdisjoint(self.party_keys)

    def covers(self, one: Edit, other: Edit) -> bool:
        is_spoken_for = self.speaks_for(one.developer_key) or self.speaks_for(other.developer_key)
        return is_spoken_for and self.reaches(one) and self.reaches(other)


def resolutions_on(visit: Visit, path_key: str, since: int) -> list[Settles]:
    """Newest first."""
    return [
        Settles(
            found,
            frozenset(visit.names.person(found.resolved_by).keys),
            frozenset(map(match_key, found.developers)),
        )
        for found in resolutions.on_path(visit.db, visit.room.id, path_key, since)
    ]


def is_settled(one: Edit, other: Edit, settlements: Sequence[Settles]) -> bool:
    return any(settles.covers(one, other) for settles in settlements)


def still_colliding(edits: Sequence[Edit], settlements: Sequence[Settles]) -> set[str]:
    """The keys of the developers who are in a pair that is not settled. Each has one edit.

    By sets, since trying each resolution on each pair takes seconds for a fleet's lock file.
    """
    reach = [(one, {e.developer_key for e in edits if one.reaches(e)}) for one in settlements]

    def is_settled_with_all(key: str) -> bool:
        settled = {key}
        for settles, keys in reach:
            if key in keys and len(settled) < len(edits):
                settled |= keys if settles.speaks_for(key) else keys & settles.resolver_keys
        return len(settled) == len(edits)

    return {edit.developer_key for edit in edits if not is_settled_with_all(edit.developer_key)}


def resolution_json(resolution: StoredResolution) -> Resolution:
    return {
        "id": resolution.id,
        "file_path": resolution.file_path,
        "developers": resolution.developers,
        "resolved_by": resolution.resolved_by,
        "outcome": resolution.outcome,
        "url": resolution.url,
        "note": resolution.note,
        "at": iso(resolution.ts),
    }
