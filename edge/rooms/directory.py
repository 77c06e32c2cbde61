"""Creates rooms, finds a person's, and describes them."""

from edge.access import membership
from edge.access.acts import Act
from edge.access.principal import Principal
from edge.common import tokens
from edge.common.times import iso
from edge.core.errors import Code, Refusal
from edge.rooms.answers import RoomInfo
from edge.rooms.requests import NewRoom, NoQuery
from edge.rooms.settling import set_default_branch
from edge.rooms.visit import Visit, retention_days
from storage import accounts, repos, rooms
from storage.database import Db
from storage.rooms import Room


def create_room(act: Act, sent: NewRoom) -> tuple[Room, str]:
    """The room, and its key."""
    if sent.repo:
        refuse_fork(act.db, sent.repo)
        if taken := rooms.by_repo(act.db, sent.repo):
            raise repo_taken(taken)
    room = add_room(act, sent.label, sent.repo)
    return room, issue_key(act, room)


def add_room(act: Act, label: str, repo: str | None) -> Room:
    """It has no key yet."""
    ref = tokens.new_id(tokens.ROOM_REF)
    room = rooms.create(act.db, ref, label, repo, act.by.identity, act.now)
    act.note("room.create", room.id, room_ref=ref, label=label, repo=repo)
    return follow_repository(act, room)


def follow_repository(act: Act, room: Room) -> Room:
    """A repository that is hosted here knows its default branch better than any client."""
    repo = repos.by_name(act.db, room.repo or "")
    return set_default_branch(act.db, room.id, repo.default_stream, act.now) if repo else room


def refuse_fork(db: Db, repo: str) -> None:
    if accounts.repo_facts(db, repo).fork:
        message = f"{repo} is a fork. Use the room of the repository that it was forked from."
        raise Refusal(Code.fork, message, fork=True)


def repo_taken(room: Room) -> Refusal:
    message = f"{room.repo} already has a room, {room.ref}."
    return Refusal(Code.repo_taken, message, repo=room.repo, room_ref=room.ref)


def issue_key(act: Act, room: Room) -> str:
    key = tokens.new_secret(tokens.ROOM_KEY)
    rooms.add_key(act.db, room.id, tokens.digest(key), act.now)
    return key


def rooms_of(db: Db, person: Principal) -> list[Room]:
    """The rooms that the person can open or administer."""
    return [
        room
        for room in rooms.every(db)
        if membership.token_reaches(person, room.repo)
        and (membership.is_member(db, person, room) or membership.administers(person, room))
    ]


def describe_room(visit: Visit, _query: NoQuery | None = None) -> RoomInfo:
    room = visit.room
    return {
        "room_ref": room.ref,
        "label": room.label,
        "repo": room.repo,
        "created_at": iso(room.created_ts),
        "default_branch": room.default_branch,
        "sign_in_required": bool(room.sign_in_required),
        "token_mode": room.token_mode,
        "reconcile_mode": room.reconcile_mode,
        "stream_diffs": bool(room.stream_diffs),
        "strict": bool(room.strict),
        "branch_memory": "on" if room.branch_memory else "off",
        "retention_days": retention_days(room, visit.settings),
        "memory_days": visit.memory_days,
    }
