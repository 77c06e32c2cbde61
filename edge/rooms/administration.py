"""What a room's admin can change: its keys, its settings, its repository and its existence."""

from typing import NamedTuple

from edge.access.acts import Act
from edge.access.permissions import ADMINISTER
from edge.access.principal import Principal
from edge.common.times import MINUTE
from edge.core.errors import Code, Refusal
from edge.rooms.directory import follow_repository, issue_key, refuse_fork, repo_taken
from edge.rooms.requests import Connection, SettingsChange
from storage import claims, credentials, rooms
from storage.rooms import Room

DEFAULT_GRACE_MINUTES = 3 * 24 * 60


class Connected(NamedTuple):
    already: bool
    replaced: Room | None


def rotate_key(act: Act, room: Room, grace_minutes: int) -> tuple[str, int]:
    """The new key, and when the old ones stop working."""
    grace_ends = act.now + grace_minutes * MINUTE
    rooms.expire_keys(act.db, room.id, grace_ends, current_too=True)
    act.record("room.rotate", room.id, grace_minutes=grace_minutes)
    return issue_key(act, room), grace_ends


def revoke_old_keys(act: Act, room: Room) -> int:
    count = rooms.expire_keys(act.db, room.id, act.now, current_too=False)
    act.record("room.revoke", room.id, count=count)
    return count


def change_settings(act: Act, room: Room, sent: SettingsChange) -> Room:
    changes = sent.model_dump(exclude_unset=True)
    if "branch_memory" in changes:
        changes["branch_memory"] = sent.branch_memory in (True, "on")
    if changes:
        act.record("room.settings", room.id, **changes)
    return rooms.update(act.db, room.id, **changes)


def require_admin_of(person: Principal, repo: str) -> None:
    if not person.authority.can(ADMINISTER, repo):
        raise Refusal(Code.no_access, f"Connecting a room needs the admin role on {repo}.")


def connect(act: Act, room: Room, sent: Connection) -> Connected:
    other = rooms.by_repo(act.db, sent.repo)
    if other and other.id == room.id:
        return Connected(already=True, replaced=None)
    refuse_fork(act.db, sent.repo)
    if other and not sent.replace:
        raise repo_taken(other)
    if other:
        disconnect(act, other)
    follow_repository(act, rooms.update(act.db, room.id, repo=sent.repo, default_branch=None))
    act.record("room.connect", room.id, repo=sent.repo, was=room.repo)
    return Connected(already=False, replaced=other)


def disconnect(act: Act, room: Room) -> None:
    if room.repo:
        rooms.update(act.db, room.id, repo=None)
        act.record("room.disconnect", room.id, repo=room.repo)


def mark_deleted(act: Act, room: Room) -> None:
    """Closes the room at once. Its rows are then deleted in batches."""
    rooms.update(act.db, room.id, deleted_ts=act.now)
    claims.delete_live(act.db, room.id)
    credentials.revoke(act.db, [each.id for each in credentials.of_room(act.db, room.id)], act.now)
    act.record("room.delete", room.id, room_ref=room.ref)
