"""Tells a developer, once, that a change has landed on files which they have also changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from edge.common.cleaning import scrub_line
from edge.common.identities import principal_of
from edge.common.quoting import TASK
from edge.common.shapes import Landing, PlaceKind
from edge.common.times import DAY, iso, minutes_between
from edge.join.readers import developer_key, shown_name
from edge.repos.room_side import Landed
from edge.rooms.branches import is_remembered
from edge.rooms.visit import Change, Visit
from storage import notices, touches
from storage.branches import BranchFile
from storage.database import Database
from storage.hosted import Work
from storage.notices import Notice, Place
from storage.writer import StorageUnavailable, Transaction

_KEPT = 7 * DAY
_FILES_EACH = 100

# Where someone's own change is, and the file's key and path.
Overlap = tuple[Place, str, str]


def place_of(work: Work) -> Place:
    kind: PlaceKind = "proposal" if work.kind == "proposal" else "workspace"
    return Place(developer_key(work.identity), kind, work.name)


def leave(change: Change, landed: Landed, task: str, overlaps: Sequence[Overlap]) -> None:
    """For everyone but its author, whose other runs' workspaces are behind like anyone's."""
    if not overlaps:
        return
    author = change.names.person(developer_key(landed.author)).keys
    about = principal_of(landed.author), task, scrub_line(landed.title, TASK), landed.stream
    counts: Counter[Place] = Counter()
    left = []
    for place, path_key, path in overlaps:
        counts[place] += 1
        is_news = place.developer_key not in author or place.kind == "workspace"
        if is_news and counts[place] <= _FILES_EACH:
            file = *place, path_key, path
            left.append(Notice(*file, change.now, landed.proposal, *about, landed.changeset))
    notices.add(change.db, change.room.id, left)


def overlaps_in_checkouts(
    change: Change,
    landed: Landed,
    unmerged: list[BranchFile],
    path_keys: Sequence[str],
    is_default: bool,
) -> Iterator[Overlap]:
    db, room, stream = change.db, change.room, landed.stream
    # A landing on a side stream is news only to those who work on that stream.
    is_for_all = is_default or not is_remembered(room, stream)
    for file in unmerged:
        if is_for_all or file.branch == stream:
            yield Place(file.developer_key, "branch", file.branch), file.path_key, file.file_path
    # Work on the default branch has no memory, so its recent edits stand for it.
    _, since = change.window(change.settings.window_minutes)
    for touch in touches.on_paths(db, room.id, since, path_keys) if is_for_all else ():
        if not (is_remembered(room, touch.branch) or landed.arrival.brought(touch.commit_sha)):
            yield (
                Place(touch.developer_key, "branch", touch.branch),
                touch.path_key,
                touch.file_path,
            )


def due(visit: Visit, developer_keys: Iterable[str], branch: str | None) -> list[Notice]:
    waiting = notices.waiting(visit.db, visit.room.id, developer_keys, visit.now - _KEPT)
    return [one for one in waiting if not (one.told_elsewhere and _is_elsewhere(one, branch))]


async def tell(
    database: Database, visit: Visit, seen: list[Notice], branch: str | None
) -> list[Landing]:
    """Takes them in a write, so that of several checks at once only one is told."""
    places = {Place(*notice[:3]) for notice in seen}

    def take(txn: Transaction) -> list[Notice]:
        keys = {place.developer_key for place in places}
        still = due(replace(visit, db=txn.db), keys, branch)
        taken = [notice for notice in still if Place(*notice[:3]) in places]
        for place, notice in {Place(*notice[:3]): notice for notice in taken}.items():
            # An agent on another branch cannot act on it, so it is kept for the one that can.
            done = notices.mark_told_elsewhere if _is_elsewhere(notice, branch) else notices.remove
            done(txn.db, visit.room.id, place)
        return taken

    with suppress(StorageUnavailable):  # then twice is better than never
        seen = await database.write(take)
    return _landings(seen, branch, visit.now)


def _is_elsewhere(notice: Notice, branch: str | None) -> bool:
    return notice.place_kind == "branch" and bool(branch) and notice.place not in ("", branch)


def _landings(told: list[Notice], branch: str | None, now: int) -> list[Landing]:
    """One for each landing. Those on the reader's own branch come first, then the newest."""
    landings: dict[str, Landing] = {}
    for notice in sorted(
        told, key=lambda one: (_is_elsewhere(one, branch), -one.ts, one.place_kind, one.path_key)
    ):
        landing = landings.setdefault(
            notice.changeset,
            {
                "proposal": notice.proposal or None,
                "who": shown_name(notice.identity),
                "task": notice.task or None,
                "title": notice.title,
                "stream": notice.stream,
                "commit": notice.changeset,
                "paths": [],
                "yours_in": {"kind": notice.place_kind, "name": notice.place},
                "landed_at": iso(notice.ts),
                "landed_ts": notice.ts,
                "minutes_ago": minutes_between(notice.ts, now),
            },
        )
        if notice.file_path not in landing["paths"]:
            landing["paths"].append(notice.file_path)
    return list(landings.values())
