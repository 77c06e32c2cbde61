"""Puts a server together, and takes it apart in the right order."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import NamedTuple

import trio

from config.settings import Settings, TelemetrySettings
from edge.access.bootstrap import Bootstrap
from edge.access.service import Access
from edge.api.app import App
from edge.api.services import Services
from edge.api.traces import Tracer
from edge.core import idempotency
from edge.core.budgets import FixedWindows, StreamBudget, TokenBuckets
from edge.core.clock import Clock, system_clock
from edge.core.feed import Feed
from edge.core.supervision import repeat, supervise
from edge.join.service import join
from edge.repos.fleet.timers import TICK_SECONDS, Timers
from edge.repos.packing import pack_where_due
from edge.repos.service import Repos
from edge.rooms.service import Rooms
from edge.server.listeners import Acceptor, adopt, listen, local_address
from edge.server.routes import ROUTES
from edge.server.stack import Stack
from edge.server.tls import Certificate, load_certificate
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


class Server(NamedTuple):
    url: str  # as reached from this machine
    services: Services
    acceptor: Acceptor

    def present(self, certificate: Certificate | None) -> None:
        """New connections get this one, and commands on this host are told to expect it."""
        if certificate:
            self.acceptor.tls = certificate.context
            self.services.tallies.certificate_expires = certificate.expires
        folder = DataFolder(self.services.settings.server.data_dir)
        pem = certificate.pem if certificate else ""
        folder.announce(self.url, pem, self.services.access.backup_token)


@asynccontextmanager
async def running_server(
    settings: Settings,
    configured_token: str | None,
    clock: Clock = system_clock,
    sockets: Sequence[int] = (),
) -> AsyncIterator[Server]:
    """Serves until the block ends. If the writer fails, its error ends the block.

    `sockets` are descriptors that listen already, and take the place of `server.bind`.
    """
    folder, certificate = DataFolder(settings.server.data_dir), load_certificate(settings.tls)
    with folder.locked():
        async with open_database(folder.database, clock) as database:
            bootstrap = Bootstrap(database.inline, folder, configured_token)
            listeners = list(map(adopt, sockets)) or await listen(settings.server.bind)
            url = f"{'https' if certificate else 'http'}://{local_address(listeners[0])}"

            async with _tracing(settings.telemetry) as tracer, trio.open_nursery() as root:
                root.start_soon(database.writer.run)
                services = _services(settings, database, bootstrap, clock, root)
                join(services.rooms, services.repos)
                _start_sweepers(root, services)
                server = Server(url, services, _acceptor(services, tracer))
                server.present(certificate)
                async with _serving(server, listeners):
                    yield server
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
        ("packing", SWEEP_SECONDS, partial(pack_where_due, services.repos)),
        ("audit", _HOUR_SECONDS, access.sweep),
        ("public repository", _HOUR_SECONDS, access.refresh_repositories),
        ("lease and run", TICK_SECONDS, Timers(services.repos, access).tick),
        ("stream expiry", _EXPIRY_SECONDS, access.end_expired_streams),
    ]
    for name, seconds, sweep in sweepers:
        nursery.start_soon(supervise, f"the {name} sweeper", partial(repeat, seconds, sweep))


@asynccontextmanager
async def _tracing(settings: TelemetrySettings) -> AsyncIterator[Tracer | None]:
    if not settings.otlp_endpoint:
        yield None
        return
    from edge.server.otlp import OtlpTracer  # its libraries take several megabytes

    async with aclosing(OtlpTracer(settings)) as tracer:
        yield tracer


def _acceptor(services: Services, tracer: Tracer | None) -> Acceptor:
    header_seconds = services.settings.server.request_timeout_seconds
    return Acceptor(Stack(App(services, ROUTES).asgi(tracer), header_seconds, services.tallies))


@asynccontextmanager
async def _serving(server: Server, listeners: list[trio.SocketListener]) -> AsyncIterator[None]:
    services, acceptor = server.services, server.acceptor
    async with trio.open_nursery() as connections:
        connections.start_soon(acceptor.accept, listeners, connections)
        yield
        # Streams hear of the restart while their handlers can still tell them.
        services.feed.shut_down()
        services.repos.end_long_polls()
        await acceptor.wind_down()
        connections.cancel_scope.deadline = trio.current_time() + GRACE_SECONDS
