"""The home page: the viewer's rooms and repositories."""

from typing import NamedTuple

from pydantic import BaseModel
from quart import Response

from edge.access import membership
from edge.access.admission import Need
from edge.api.room_admin_routes import CREATE, new_room
from edge.api.routes import Call
from edge.common.times import MINUTE
from edge.rooms import directory
from edge.rooms.requests import NewRoom
from edge.web.answers import HOME, page
from edge.web.operations import operate
from edge.web.pages import Pages
from storage import claims, sessions
from storage.database import Db
from storage.rooms import Room

_AT_WORK_MS = 15 * MINUTE
_MOST_SESSIONS = 500

ROUTES = pages = Pages()


class More(BaseModel):
    after: str = ""


class Glance(NamedTuple):
    room: Room
    opens: bool
    administered: bool
    at_work: list[str]
    claims: int


@pages.view(HOME, Need.IDENTITY, More)
async def home(call: Call) -> Response:
    viewer, now = call.principal, call.services.clock()

    def glance(db: Db, room: Room) -> Glance:
        administered = membership.administers(viewer, room)
        if not membership.is_member(db, viewer, room):
            return Glance(room, False, administered, [], 0)
        heard = sessions.heard_since(db, room.id, now - _AT_WORK_MS, _MOST_SESSIONS)
        at_work = sorted({session.developer for session in heard if not session.ended})
        return Glance(room, True, administered, at_work, len(claims.live(db, room.id, now)))

    rooms = await call.services.database.read(
        lambda db: [glance(db, room) for room in directory.rooms_of(db, viewer)]
    )
    listed = await operate(call, "Repository.List", page_token=call.input.after)
    return page(
        call,
        "home.html",
        rooms=sorted(rooms, key=lambda each: each.room.label.casefold()),
        repos=listed.repos,
        more=listed.next_page_token,
        creates=viewer.authority.can_somewhere(CREATE),
        open_creation=call.services.settings.rooms.open_creation,
    )


@pages.form("/new-room", Need.IDENTITY, NewRoom, on=home)
async def create_room(call: Call) -> Response:
    room, key = await new_room(call)
    return page(call, "room_key.html", room=room, key=key, grace_ends=None)
