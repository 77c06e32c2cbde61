"""Joins a server's rooms to its repositories."""

from collections.abc import Sequence

from edge.access.acts import Act
from edge.common.agwp import agwp_pb2 as pb
from edge.join import advising
from edge.join.ledger import Ledger
from edge.repos.context import RepoContext
from edge.repos.edit import Edit
from edge.repos.service import Repos
from edge.rooms.directory import add_room, follow_repository
from edge.rooms.service import Rooms
from storage import rooms
from storage.proposals import Proposal
from storage.workspaces import Workspace


def join(all_rooms: Rooms, repos: Repos) -> None:
    """Call it before either serves a request."""
    repos.room_side = _RoomSide(all_rooms)


class _RoomSide:
    def __init__(self, all_rooms: Rooms) -> None:
        self._rooms = all_rooms

    def give_a_room(self, edit: Edit, act: Act) -> None:
        name = edit.repo.name
        if room := rooms.by_repo(edit.db, name):
            follow_repository(act, room)
        else:
            add_room(act, name, name)

    def ledger(self, edit: Edit) -> Ledger:
        return Ledger(edit, self._rooms)

    async def advice(
        self, ctx: RepoContext, subject: Workspace | Proposal, paths: Sequence[str]
    ) -> list[pb.RoomAdvice]:
        return await advising.advice(ctx, self._rooms, subject, paths)
