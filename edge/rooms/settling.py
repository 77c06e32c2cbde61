"""Forgets a branch's work once a client has seen it merged, landed or deleted."""

from collections import Counter
from collections.abc import Iterable

from edge.common.paths import match_key
from edge.rooms.answers import Settled
from edge.rooms.claims import end_branch_claims
from edge.rooms.naming import Person
from edge.rooms.requests import Settlement
from edge.rooms.visit import Change
from storage import branches, notices, rooms, touches
from storage.branches import BranchFile
from storage.database import Db
from storage.notices import Place
from storage.rooms import Room


def settle(change: Change, sent: Settlement) -> Settled:
    db, room_id = change.db, change.room.id
    caller = change.caller(sent.developer)
    if sent.into and not change.room.default_branch:
        set_default_branch(db, room_id, sent.into, change.now)

    settled = _settled_work(change, sent, caller)
    if sent.state == "landed" and sent.at:
        for work in settled:
            key = (work.developer_key, work.path_key, work.branch)
            touches.mark_committed(db, room_id, key, sent.at, work.last_ts)
    finished = [(caller, sent.branch)] if sent.branch and sent.state != "landed" else []
    claims_released = forget(change, settled, sent.state, finished)
    return {"ok": True, "settled": len(settled), "claims_released": claims_released}


def set_default_branch(db: Db, room_id: int, branch: str, now: int) -> Room:
    branches.settle_everyones(db, room_id, branch, now)
    return rooms.update(db, room_id, default_branch=branch)


def forget(
    change: Change, settled: list[BranchFile], state: str, finished: Iterable[tuple[Person, str]]
) -> int:
    """Ends the claims of each branch that is left with nothing open, and returns how many.

    `finished` names further branches, since one with no edits may still have a claim.
    """
    branches.settle(change.db, settled, change.now)
    moot = [(Place(one.developer_key, "branch", one.branch), one.path_key) for one in settled]
    notices.remove_files(change.db, change.room.id, moot)

    owners = {name: change.names.person(name) for name in {work.developer for work in settled}}
    counts = Counter((owners[work.developer], work.branch) for work in settled)
    counts.update(dict.fromkeys(finished, 0))
    claims_released = 0
    for (owner, branch), count in counts.items():
        if count:
            change.announce(
                "branch_settled", developer=owner.name, branch=branch, state=state, files=count
            )
        if not _open_work(change, owner, branch):
            reason = "gone" if state == "gone" else "merged"
            claims_released += end_branch_claims(change, owner, branch, reason)
    return claims_released


def _settled_work(change: Change, sent: Settlement, caller: Person) -> list[BranchFile]:
    work = _open_work(change, caller, sent.branch) if sent.branch else []
    if sent.state == "gone":
        return work
    if sent.commits:
        ending_there = branches.open_at_commits(
            change.db, change.room.id, change.memory_start, sent.commits
        )
        work += [file for file in ending_there if not file.changed_since_commit]

    dirty = set(map(match_key, sent.dirty or ()))
    landed = set(map(match_key, sent.files or ()))
    return [
        file
        for file in dict.fromkeys(work)
        if (sent.state != "landed" or file.path_key in landed)
        and not (file.path_key in dirty and file.developer_key in caller.keys)
    ]


def _open_work(change: Change, owner: Person, branch: str) -> list[BranchFile]:
    return [
        file
        for branch_id in branches.named(change.db, change.room.id, owner.keys, branch)
        for file in branches.open_on_branch(change.db, change.memory_start, branch_id)
    ]
