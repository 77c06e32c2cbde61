"""Files that two developers have both edited, and marking them as dealt with."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.common.paths import match_key
from edge.common.times import DAY, minutes_between
from edge.common.tokens import new_id
from edge.rooms.answers import Collision, Collisions, Party, Resolved
from edge.rooms.branches import unmerged_on_path
from edge.rooms.naming import Person
from edge.rooms.requests import CollisionsQuery, NewResolution
from edge.rooms.resolved import (
    Edit,
    Settles,
    is_settled,
    resolution_json,
    resolutions_on,
    still_colliding,
)
from edge.rooms.visit import Change, Created, Visit
from storage import resolutions, rooms, touches
from storage.branches import BranchFile
from storage.resolutions import StoredResolution
from storage.touches import Touch

MAX_FILES_LISTED = 1000
_PARTIES_MS = 7 * DAY


class Contest(NamedTuple):
    """Everyone's newest edit to one file, newest first, and the resolutions since."""

    editors: list[Touch]
    settlements: list[Settles]

    def colliding(self) -> list[Touch]:
        keys = still_colliding(list(map(_edit, self.editors)), self.settlements)
        return [touch for touch in self.editors if touch.developer_key in keys]


def contest_on(visit: Visit, path_key: str, since: int) -> Contest:
    edits = touches.editors(visit.db, visit.room.id, since, path_key)
    owners = visit.names.owners({touch.developer_key for touch in edits})
    editors: dict[str, Touch] = {}
    for touch in edits:
        editors.setdefault(owners[touch.developer_key], touch)
    return Contest(list(editors.values()), resolutions_on(visit, path_key, since))


def list_collisions(visit: Visit, query: CollisionsQuery) -> Collisions:
    db, room_id = visit.db, visit.room.id
    window_minutes, since = visit.window(query.minutes)
    asker = visit.caller(query.developer) if query.developer else None
    paths = touches.contested_paths(db, room_id, since)
    if asker or query.session_id:
        contested = set(paths)
        paths = touches.paths_edited_by(
            db, room_id, since, asker.keys if asker else None, query.session_id
        )
        if not (asker and (query.advisory or query.memory)):
            paths = [path_key for path_key in paths if path_key in contested]

    found: list[Collision] = []
    for path_key in paths:
        if len(found) > MAX_FILES_LISTED:
            break
        if asker:
            found += _askers_collisions(visit, path_key, since, asker, query)
        elif colliding := contest_on(visit, path_key, since).colliding():
            symbols = touches.symbols_by_developer(db, room_id, since, path_key)
            found.append(_collision(colliding, [_party(t, symbols, visit.now) for t in colliding]))
    answer: Collisions = {
        "reconcile_mode": visit.room.reconcile_mode if query.advisory else "off",
        "window_minutes": window_minutes,
        "collisions": found[:MAX_FILES_LISTED],
    }
    if len(found) > MAX_FILES_LISTED:
        answer["truncated"] = True
    return answer


def resolve(change: Change, sent: NewResolution) -> Created:
    db, room_id = change.db, change.room.id
    caller = change.caller(sent.developer)
    path_key = match_key(sent.file_path)
    parties = touches.editors(db, room_id, change.now - _PARTIES_MS, path_key)
    names = sorted((party.developer for party in parties), key=match_key)
    others = [name for name in names if match_key(name) not in caller.keys]
    is_party = len(others) < len(names)

    resolution = StoredResolution(
        id=new_id("res_"),
        file_path=sent.file_path,
        ts=change.now,
        frame_id=rooms.by_id(db, room_id).last_id + 1,
        resolved_by=caller.name,
        outcome=sent.outcome,
        url=sent.url or None,
        note=sent.note,
        developers=names,
    )
    resolutions.add(db, room_id, path_key, resolution)
    shown = resolution_json(resolution)
    change.announce("resolution", resolution=shown)
    _, since = change.window(CollisionsQuery.model_fields["minutes"].default)
    answer: Resolved = {
        "ok": True,
        "resolution": shown,
        "settled": {"with": others if is_party else [], "between": [] if is_party else others},
        "still_open": bool(contest_on(change, path_key, since).colliding()),
    }
    return Created(answer)


def _askers_collisions(
    visit: Visit, path_key: str, since: int, asker: Person, query: CollisionsQuery
) -> list[Collision]:
    editors, settlements = contest_on(visit, path_key, since)
    own = next(touch for touch in editors if touch.developer_key in asker.keys)
    rivals = [
        touch
        for touch in editors
        if touch.developer_key not in asker.keys
        and not is_settled(_edit(own), _edit(touch), settlements)
    ]
    open_work = []
    if query.advisory or query.memory:
        listed = {touch.developer_key for touch in editors}
        open_work = [
            work
            for work in unmerged_on_path(visit, path_key, asker, own.checkout_id)
            if work.developer_key not in listed
        ]
    if not (rivals or open_work):
        return []

    symbols = touches.symbols_by_developer(visit.db, visit.room.id, since, path_key)
    mine = _party(own, symbols, visit.now)
    found = []
    if rivals:
        theirs = [_party(touch, symbols, visit.now) for touch in rivals]
        found.append(_seen_by(mine, theirs, _collision([own, *rivals], [mine, *theirs])))
    for work in open_work:
        party = _branch_party(work, visit.now)
        collision = _collision((own, work), [party])
        collision["key"] += f"|branch:{work.branch}"
        collision["kind"] = "branch"
        found.append(_seen_by(mine, [party], collision))
    return found


def _edit(touch: Touch) -> Edit:
    return Edit(touch.developer_key, (touch.ts, touch.event_id))


def _collision(editors: Sequence[Touch | BranchFile], parties: list[Party]) -> Collision:
    # In name order, so that the key does not depend on who edited last.
    ordered = sorted(editors, key=lambda editor: editor.developer_key)
    file_path = ordered[0].file_path
    names = ",".join(editor.developer for editor in ordered)
    return {"file_path": file_path, "key": f"{file_path}|{names}", "parties": parties}


def _seen_by(mine: Party, theirs: list[Party], collision: Collision) -> Collision:
    their_symbols = {name for party in theirs for name in party["symbols"]}
    collision["mine"], collision["theirs"] = mine, theirs
    collision["shared_symbols"] = [name for name in mine["symbols"] if name in their_symbols]
    collision["same_branch"] = bool(mine["branch"]) and all(
        party["branch"] == mine["branch"] for party in theirs
    )
    return collision


def _party(touch: Touch, symbols: dict[str, list[str]], now: int) -> Party:
    return {
        "developer": touch.developer,
        "branch": touch.branch or None,
        "task_hint": touch.task_hint,
        "change_summary": touch.change_summary,
        "symbols": symbols.get(touch.developer_key, []),
        "minutes_ago": minutes_between(touch.ts, now),
        "checkout_id": touch.checkout_id or None,
        "commit": touch.commit_sha,
    }


def _branch_party(work: BranchFile, now: int) -> Party:
    return {
        "developer": work.developer,
        "branch": work.branch,
        "task_hint": work.task_hint,
        "change_summary": work.change_summary,
        "symbols": [],
        "minutes_ago": minutes_between(work.last_ts, now),
        "checkout_id": work.checkout_id,
        "commit": work.commit_sha,
        "changed_since_commit": work.changed_since_commit,
        "uncommitted": work.uncommitted,
    }
