"""Works out which of a room's unmerged work a landing has brought in, and settles it.

In doubt it settles nothing, since that would silence a true warning. The developer's own client
settles the rest once it has fetched.
"""

from edge.common.identities import AGENT, own_agent_name, owner_of, principal_of
from edge.join.readers import developer_key
from edge.repos.room_side import Landed
from edge.rooms.settling import forget
from edge.rooms.visit import Change
from storage import branches, hosted, touches
from storage.branches import BranchFile
from storage.touches import COMMIT_COVERS_MS


def settle(change: Change, repo_id: int, landed: Landed, path_keys: list[str]) -> list[BranchFile]:
    """Gives the work on the landed files that is still unmerged."""
    db, room_id, since = change.db, change.room.id, change.memory_start
    on_its_files = branches.open_on_paths(db, room_id, since, path_keys)
    at_its_commits = [
        file
        for file in branches.open_at_commits(db, room_id, since, landed.arrival.commits)
        if landed.arrival.brought(file.commit_sha) and file.branch != landed.stream
    ]
    settled = {file: None for file in at_its_commits if _is_all_committed(file, landed)}
    finished = []

    if landed.arrival.written:
        author = change.names.person(developer_key(landed.author))
        theirs = [
            file
            for file in on_its_files
            if file.developer_key in author.keys and file.path_key in landed.arrival.written
        ]
        names = {file.branch for file in at_its_commits if file.developer_key in author.keys}
        names |= {file.branch for file in theirs if _was_reworded(file, landed)}
        names |= hosted.streams_at(db, repo_id, landed.head)
        names = names or _branch_of_own_agent(theirs, landed.author)
        names.discard(landed.stream)
        for file in theirs:
            if file.branch in names and _is_in_an_unreported_commit(file, landed):
                settled[file] = None
                work = (file.developer_key, file.path_key, file.branch)
                touches.mark_committed(db, room_id, work, landed.changeset, file.last_ts)
        finished = [(author, name) for name in sorted(names)]

    if settled or finished:
        forget(change, list(settled), "merged", finished)
    return [file for file in on_its_files if file not in settled]


def _is_all_committed(file: BranchFile, landed: Landed) -> bool:
    was_edited_after = file.last_ts > max(file.commit_ts, landed.sent_ts)
    return not (file.changed_since_commit or file.uncommitted or was_edited_after)


def _was_reworded(file: BranchFile, landed: Landed) -> bool:
    """A commit that changes only its message is not reported again, and keeps its first date."""
    written = landed.arrival.written[file.path_key]
    return written.was_rewritten and bool(file.commit_sha) and file.commit_ts == written.ts


def _is_in_an_unreported_commit(file: BranchFile, landed: Landed) -> bool:
    if file.commit_sha:
        return _was_reworded(file, landed) and _is_all_committed(file, landed)
    committed = landed.arrival.written[file.path_key].ts + COMMIT_COVERS_MS
    return file.last_ts <= min(committed, landed.sent_ts)


def _branch_of_own_agent(theirs: list[BranchFile], author: str) -> set[str]:
    """Its name tells its checkout. If only one branch there has these files, that is the one."""
    agent = principal_of(author).partition("@")[0] if owner_of(author) else ""
    names = {
        file.branch
        for file in theirs
        if file.checkout_id and AGENT + own_agent_name(file.checkout_id) == agent
    }
    return names if len(names) == 1 else set()
