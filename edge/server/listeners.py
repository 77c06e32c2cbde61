"""Accepts connections, and winds them down when the server stops."""

import socket
import ssl

import trio

from config.settings import Address
from edge.server.connection import Connection
from edge.server.stack import STALL_SECONDS, Stack
from edge.server.wires import TlsWire, Wire, plain_address

# Room for every stream to reconnect at once after a restart. The kernel may cap it lower.
BACKLOG = 4096
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class ListenError(Exception):
    """The address cannot be listened on. The message says why."""


async def listen(address: Address) -> list[trio.SocketListener]:
    try:
        return await trio.open_tcp_listeners(address.port, host=address.host, backlog=BACKLOG)
    except OSError as error:
        message = f"cannot listen on {address}: {error.strerror}. Choose another with --bind"
        raise ListenError(message) from None


def adopt(descriptor: int) -> trio.SocketListener:
    """Takes over a socket on which systemd already listens."""
    try:
        inherited = trio.socket.from_stdlib_socket(socket.socket(fileno=descriptor))
        if inherited.family not in (socket.AF_INET, socket.AF_INET6):
            raise ValueError
        inherited.set_inheritable(False)
        return trio.SocketListener(inherited)
    except (OSError, ValueError):
        raise ListenError(
            "the socket unit must pass listening TCP sockets: ListenStream=HOST:PORT, Accept=no"
        ) from None


def local_address(listener: trio.SocketListener) -> Address:
    """Where this machine reaches the listener."""
    host, port = plain_address(listener.socket.getsockname())
    # IPv6 is often off on the loopback interface, even where a socket of that family can be had.
    if host == "::" and not listener.socket.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY):
        host = "0.0.0.0"
    return Address(_EVERY_INTERFACE.get(host, host), port)


class Acceptor:
    def __init__(self, stack: Stack) -> None:
        self.tls: ssl.SSLContext | None = None  # a connection keeps the one that it began with
        self._stack = stack
        self._connections: set[Connection] = set()
        self._accepting = trio.CancelScope()

    async def accept(self, listeners: list[trio.SocketListener], handlers: trio.Nursery) -> None:
        with self._accepting:
            await trio.serve_listeners(self._handle, listeners, handler_nursery=handlers)

    async def wind_down(self) -> None:
        """Takes no more connections or requests, and lets those under way finish."""
        self._accepting.cancel()
        await self._stack.stop_taking_requests()
        for connection in self._connections:
            connection.close_if_idle()

    async def _handle(self, stream: trio.SocketStream) -> None:
        # A laptop that sleeps sends no goodbye. Its stream's keepalives then go unacknowledged,
        # and without this the kernel would hold its slot for a quarter of an hour.
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_SECONDS * 1000)
        connection = Connection(
            TlsWire(stream, self.tls) if self.tls else Wire(stream), self._stack
        )
        self._connections.add(connection)
        try:
            await connection.run()
        finally:
            self._connections.discard(connection)
