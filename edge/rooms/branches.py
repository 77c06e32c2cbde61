"""Branch memory: work that is not merged yet, and so can still conflict."""

from edge.common.git_ids import ABBREVIATED_ID
from edge.common.times import minutes_between
from edge.rooms.answers import Branches, OpenBranch, OwnBranch
from edge.rooms.naming import Person
from edge.rooms.requests import BranchesQuery
from edge.rooms.resolved import Edit, is_settled, resolutions_on
from edge.rooms.visit import Visit
from storage import branches, claims, touches
from storage.branches import BranchFile
from storage.rooms import Room

_SHARED_BRANCHES = ("develop", "dev", "trunk")
_LIKELY_DEFAULTS = ("main", "master", "default")
_OWN_COMMITS, _OWN_FILES = 5, 50
_TEAM_BRANCHES, _TEAM_FILES = 8, 10


def is_remembered(room: Room, branch: str | None) -> bool:
    """Whether work on the branch waits for a merge, unlike work on the one it would merge into."""
    if not (branch and room.branch_memory) or branch in _SHARED_BRANCHES:
        return False
    defaults = (room.default_branch,) if room.default_branch else _LIKELY_DEFAULTS
    is_detached = ABBREVIATED_ID.fullmatch(branch)
    return branch not in defaults and not is_detached


def unmerged_on_path(
    visit: Visit, path_key: str, asker: Person, checkout_id: str | None
) -> list[BranchFile]:
    """Teammates' open work on the file that the asker has not dealt with, newest first."""
    since = visit.memory_start
    open_work = [
        work
        for work in branches.open_on_path(visit.db, visit.room.id, since, path_key)
        if work.developer_key not in asker.keys
        and not (checkout_id and work.checkout_id == checkout_id)
    ]
    if not open_work:
        return []
    since = open_work[-1].last_ts  # nothing older can have settled or reopened any of it
    if not (resolutions := resolutions_on(visit, path_key, since)):
        return open_work
    mine = Edit(asker.key, touches.last_edit(visit.db, visit.room.id, since, path_key, asker.keys))
    return [
        work
        for work in open_work
        if not is_settled(
            mine, Edit(work.developer_key, (work.last_ts, work.event_id)), resolutions
        )
    ]


def team_branches(visit: Visit, asker: Person | None) -> list[OpenBranch]:
    """The most recently edited branches with open work, other than the asker's."""
    since, but = visit.memory_start, asker.keys if asker else ()
    return [
        _open_branch(branches.open_on_branch(visit.db, since, branch_id, _TEAM_FILES), visit.now)
        for branch_id in branches.newest_open(visit.db, visit.room.id, since, but, _TEAM_BRANCHES)
    ]


def own_branches(visit: Visit, query: BranchesQuery) -> Branches:
    """The asker's open work, so that their client can find out which of it has merged."""
    db, room_id = visit.db, visit.room.id
    asker = visit.caller(query.developer)
    listed: dict[str, OwnBranch] = {}
    for branch_id, name in branches.open_of(db, room_id, asker.keys):
        if files := branches.open_on_branch(db, visit.memory_start, branch_id, _OWN_FILES):
            listed[name] = {
                "branch": name,
                "checkout_id": files[0].checkout_id,
                "commits": branches.open_commits(db, visit.memory_start, branch_id, _OWN_COMMITS),
                "files": [file.file_path for file in files],
                "last_ts": files[0].last_ts,
            }
    for claim in claims.held_by(db, room_id, asker.keys, visit.now) if query.claims else ():
        if claim.until_merged and claim.branch and claim.branch not in listed:
            listed[claim.branch] = {
                "branch": claim.branch,
                "checkout_id": None,
                "commits": [],
                "files": claim.paths[:_OWN_FILES],
                "last_ts": claim.created_ts,
                "claimed": True,
            }
    return {"memory_days": visit.memory_days, "branches": list(listed.values())}


def _open_branch(files: list[BranchFile], now: int) -> OpenBranch:
    newest = files[0]
    return {
        "developer": newest.developer,
        "branch": newest.branch,
        "last_ts": newest.last_ts,
        "minutes_ago": minutes_between(newest.last_ts, now),
        "task_hint": next((file.task_hint for file in files if file.task_hint), None),
        "checkout_id": newest.checkout_id,
        "files": [
            {
                "file_path": file.file_path,
                "minutes_ago": minutes_between(file.last_ts, now),
                "last_ts": file.last_ts,
                "commit": file.commit_sha,
                "changed_since_commit": file.changed_since_commit,
                "uncommitted": file.uncommitted,
            }
            for file in files
        ],
    }
