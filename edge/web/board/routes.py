"""The board's page, its panels, its stream, and the page of one collision."""

from collections import defaultdict
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from markupsafe import Markup
from pydantic import AfterValidator, BaseModel
from quart import Response
from quart_trio.wrappers import TrioResponse

from edge.access import membership
from edge.access.admission import Need
from edge.api.decoding import from_pairs
from edge.api.routes import Call
from edge.api.stream_routes import SSE_HEADERS, open_reader
from edge.common.paths import match_key
from edge.core.errors import Code, Refusal
from edge.core.feed import Channel
from edge.rooms import collisions
from edge.rooms.fields import FilePath
from edge.rooms.requests import NewResolution
from edge.web.answers import html, page, redirect
from edge.web.board import latest, panels
from edge.web.board.pacing import Pacer
from edge.web.pages import Pages
from storage import repos, rooms, touches
from storage.database import Db

WINDOWS = {60: "1 hour", 480: "8 hours", 1440: "24 hours"}
# Over HTTP/1.1 a browser has six connections to a host. With a stream on each, no page would load.
_MOST_LIVE_TABS = 5
_LIVE_TABS: list[str] = []  # the sign-in of each

ROUTES = pages = Pages()

# A room has a channel while it is in use, so its pacers, one for each window, go with that.
_PACERS: WeakKeyDictionary[Channel, defaultdict[int, Pacer[Markup]]] = WeakKeyDictionary()


def _offered(minutes: int) -> int:
    if minutes not in WINDOWS:
        raise ValueError(f"expected one of {', '.join(map(str, WINDOWS))}")
    return minutes


class Window(BaseModel):
    minutes: Annotated[int, AfterValidator(_offered)] = 60


class OneFile(Window):
    path: FilePath


def room_page(call: Call, template: str, **values: object) -> Response:
    """Renders a template that extends room/base.html."""
    room, viewer = call.room, call.principal
    is_hosted = bool(room.repo and repos.by_name(call.services.database.inline, room.repo))
    administers = membership.administers(viewer, room)
    return page(call, template, room=room, hosted=is_hosted, administers=administers, **values)


async def _draw(call: Call) -> Markup:
    def draw(db: Db) -> Markup:
        # Read again in this snapshot, so that its last id is that of what is drawn.
        visit = call.services.rooms.visit(db, rooms.by_id(db, call.room.id))
        return panels.draw(visit, call.input.minutes)

    return await call.services.database.read(draw)


@pages.view("/r/<ref>", Need.ROOM, Window)
async def board(call: Call) -> Response:
    drawn, minutes = await _draw(call), call.input.minutes
    return room_page(call, "room/board.html", panels=drawn, minutes=minutes, windows=WINDOWS)


@pages.view("/r/<ref>/panels", Need.ROOM, Window)
async def fresh_panels(call: Call) -> Response:
    pacers = _PACERS.setdefault(call.services.rooms.live.channel(call.room.id), defaultdict(Pacer))
    return html(call, await pacers[call.input.minutes].fresh(partial(_draw, call)))


@pages.view("/r/<ref>/stream", Need.ROOM, stream="sse")
async def stream(call: Call) -> Response:
    """It replays nothing: a board that has missed something asks for its panels."""
    respond = partial(TrioResponse, headers=SSE_HEADERS, content_type="text/event-stream")
    full = latest.sse(type="full")  # an EventSource cannot read a refusal
    if _LIVE_TABS.count(credential := call.principal.credential) >= _MOST_LIVE_TABS:
        return respond(full)
    try:
        reader = open_reader(call, None)
    except Refusal as refusal:
        if refusal.code is not Code.stream_limit:
            raise
        return respond(full)
    _LIVE_TABS.append(credential)
    call.exchange.cleanups.append(partial(_LIVE_TABS.remove, credential))

    async def chunks() -> AsyncIterator[bytes]:
        while chunk := await reader.receive(latest.as_sse):
            yield chunk

    return respond(chunks())


@pages.view("/r/<ref>/collision", Need.ROOM, OneFile)
async def collision(call: Call) -> Response:
    path, minutes = call.input.path, call.input.minutes

    def read(db: Db) -> dict[str, Any]:
        visit = call.services.rooms.visit(db, call.room)
        key, since = match_key(path), visit.window(minutes)[1]
        contest = collisions.contest_on(visit, key, since)
        return {
            "editors": contest.editors,
            "colliding": contest.colliding(),
            "resolutions": [settles.resolution for settles in contest.settlements],
            "symbols": touches.symbols_by_developer(db, call.room.id, since, key),
        }

    found = await call.services.database.read(read)
    return room_page(call, "room/collision.html", path=path, minutes=minutes, **found)


@pages.form("/r/<ref>/collision", Need.ROOM, on=collision)
async def resolve(call: Call) -> Response:
    where, services = from_pairs(OneFile, call.query), call.services
    own = {"developer": call.principal.login, "session_id": "board", "file_path": where.path}
    sent = from_pairs(NewResolution, list((call.body | own).items()))
    made = await services.database.write(
        lambda txn: collisions.resolve(
            services.rooms.change(txn, call.room.id, call.admission.naming), sent
        )
    )
    notice = "The collision is resolved."
    if made.answer["still_open"]:
        notice = "Your part is resolved. The others in that file still collide with each other."
    return redirect(call, f"/r/{call.room.ref}?minutes={where.minutes}", notice)
