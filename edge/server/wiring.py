"""Puts a server together, and takes it apart in the right order."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

import trio

from config.settings import Address, Settings
from edge.access.bootstrap import Bootstrap
from edge.access.service import Access
from edge.api.app import App
from edge.api.services import Services
from edge.core import idempotency
from edge.core.budgets import FixedWindows, StreamBudget, TokenBuckets
from edge.core.clock import Clock, system_clock
from edge.core.feed import Feed
from edge.core.supervision import repeat, supervise
from edge.join.service import join
from edge.repos.fleet.timers import TICK_SECONDS, Timers
from edge.repos.service import Repos
from edge.rooms.service import Rooms
from edge.server.listeners import Acceptor, listen
from edge.server.routes import ROUTES
from edge.server.stack import Stack
from storage.database import Database, open_database
from storage.folder import DataFolder
from storage.git.store import GitStore
from storage.health import HealthProbe

SWEEP_SECONDS = 10 * 60
_HOUR_SECONDS = 60 * 60
# A stream must end within a second of its credential.
_EXPIRY_SECONDS = 0.5
# Requests under way get this long after a stop, which leaves time to exit within five seconds.
GRACE_SECONDS = 3

_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server(NamedTuple):
    url: str  # as reached from this machine
    services: Services


@asynccontextmanager
async def running_server(
    settings: Settings, configured_token: str | None, clock: Clock = system_clock
) -> AsyncIterator[Server]:
    """Serves until the block ends. If the writer fails, its error ends the block."""
    folder = DataFolder(settings.server.data_dir)
    with folder.locked():
        async with open_database(folder.database, clock) as database:
            bootstrap = Bootstrap(database.inline, folder, configured_token)
            listeners = await listen(settings.server.bind)
            url = _local_url(listeners[0])
            folder.announce(url)

            async with trio.open_nursery() as root:
                root.start_soon(database.writer.run)
                services = _services(settings, database, bootstrap, clock, root)
                join(services.rooms, services.repos, root)
                _start_sweepers(root, services)
                async with _serving(services, listeners):
                    yield Server(url, services)
                root.cancel_scope.cancel()


def _services(
    settings: Settings, database: Database, bootstrap: Bootstrap, clock: Clock, root: trio.Nursery
) -> Services:
    limits, store = settings.limits, GitStore(DataFolder(settings.server.data_dir).repos)
    feed = Feed(StreamBudget(limits.streams_per_credential, limits.streams_per_server))
    return Services(
        settings=settings,
        database=database,
        health=HealthProbe(database),
        clock=clock,
        access=Access(database, settings, bootstrap, feed, clock),
        windows=FixedWindows(),
        buckets=TokenBuckets(),
        room_creations=FixedWindows(_HOUR_SECONDS),
        feed=feed,
        rooms=Rooms(database, settings.rooms, clock, root),
        repos=Repos(database, store, feed, settings.repos, clock, root),
    )


def _start_sweepers(nursery: trio.Nursery, services: Services) -> None:
    access, database = services.access, services.database
    sweepers: list[tuple[str, float, Callable[[], Awaitable[None]]]] = [
        ("retention", SWEEP_SECONDS, services.rooms.apply_retention),
        ("idempotency", SWEEP_SECONDS, partial(idempotency.sweep, database, services.clock)),
        ("audit", _HOUR_SECONDS, access.sweep),
        ("public repository", _HOUR_SECONDS, access.refresh_repositories),
        ("lease and run", TICK_SECONDS, Timers(services.repos, access).tick),
        ("stream expiry", _EXPIRY_SECONDS, access.end_expired_streams),
    ]
    for name, seconds, sweep in sweepers:
        nursery.start_soon(supervise, f"the {name} sweeper", partial(repeat, seconds, sweep))


@asynccontextmanager
async def _serving(services: Services, listeners: list[trio.SocketListener]) -> AsyncIterator[None]:
    header_seconds = services.settings.server.request_timeout_seconds
    acceptor = Acceptor(Stack(App(services, ROUTES).asgi(), header_seconds))
    async with trio.open_nursery() as connections:
        connections.start_soon(acceptor.accept, listeners, connections)
        yield
        # Streams hear of the restart while their handlers can still tell them.
        services.feed.shut_down()
        await acceptor.wind_down()
        connections.cancel_scope.deadline = trio.current_time() + GRACE_SECONDS


def _local_url(listener: trio.SocketListener) -> str:
    host, port = listener.socket.getsockname()[:2]
    return f"http://{Address(_EVERY_INTERFACE.get(host, host), port)}"
