"""Moves a connection's bytes to and from its socket, in the clear or through TLS."""

import logging
import ssl
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import trio

log = logging.getLogger("signalbox.connections")

SLICE_BYTES = 64 * 1024
_PIECES_A_WRITE = 512  # within the kernel's IOV_MAX
_RECORD_BYTES = 16 * 1024  # the most that TLS puts in one
_USE_HTTPS = (
    b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n"
    b'{"error":"This port speaks TLS. Use an https:// address.","code":"invalid_request"}'
)

Pieces = Iterable[bytes | memoryview]


def plain_address(address: tuple[str, int]) -> tuple[str, int]:
    """A socket that takes both families, as systemd's do, shows an IPv4 address as IPv6."""
    host, port = address[:2]
    return host.removeprefix("::ffff:") if "." in host else host, port


class Wire:
    """One task may receive while another sends."""

    is_encrypted = False

    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream

    @property
    def remote(self) -> tuple[str, int]:
        return plain_address(self._stream.socket.getpeername())

    @property
    def local(self) -> tuple[str, int]:
        return plain_address(self._stream.socket.getsockname())

    async def shake_hands(self) -> bool:
        """False if the connection is of no use."""
        return True

    async def receive(self) -> bytes:
        """Empty once the client has finished."""
        return bytes(await self._stream.receive_some(SLICE_BYTES))

    async def send_some(self, pieces: Pieces) -> int:
        """The kernel gathers the pieces, since joining them would copy a batch for each reader."""
        return await self._stream.socket.sendmsg(list(islice(pieces, _PIECES_A_WRITE)))

    async def linger(self) -> None:
        """Says that there is no more, and discards what comes until the client has finished."""
        await self._stream.send_eof()
        while await self._stream.receive_some(SLICE_BYTES):
            pass

    def close(self) -> None:
        self._stream.socket.close()


class TlsWire(Wire):
    """With `trio.SSLStream` a reader may write, and a cancelled read may break the stream. Here
    only the sender touches the socket's sending side, so each can be cancelled alone."""

    is_encrypted = True

    def __init__(self, stream: trio.SocketStream, context: ssl.SSLContext) -> None:
        super().__init__(stream)
        self._arrived, self._to_send = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._arrived, self._to_send, server_side=True)
        self._has_ended = False

    async def shake_hands(self) -> bool:
        remote = self.remote[0]
        while await self._take_in():
            try:
                self._tls.do_handshake()
            except ssl.SSLWantReadError:
                await self._stream.send_all(self._to_send.read())
            except ssl.SSLError as error:
                log.info("a TLS handshake failed: %s remote=%s", error.reason, remote)
                alert = self._to_send.read()
                await self._stream.send_all(_USE_HTTPS if error.reason == "HTTP_REQUEST" else alert)
                await super().linger()
                break
            else:
                await self._stream.send_all(self._to_send.read())
                return True
        return False

    async def receive(self) -> bytes:
        records: list[bytes] = []
        while not (records or self._has_ended) and (self._arrived.pending or await self._take_in()):
            with suppress(ssl.SSLWantReadError):  # the rest of a record is on its way
                while self._arrived.pending and not self._has_ended:
                    records.append(self._tls.read(_RECORD_BYTES))
                    self._has_ended = not records[-1]
        return b"".join(records)

    async def send_some(self, pieces: Pieces) -> int:
        """A slice at a time, so that a batch is not held once more for each of its readers."""
        plain = bytearray()
        for piece in pieces:
            plain += memoryview(piece)[: SLICE_BYTES - len(plain)]
            if len(plain) == SLICE_BYTES:
                break
        records = []
        for start in range(0, len(plain), _RECORD_BYTES):
            self._tls.write(plain[start : start + _RECORD_BYTES])
            records.append(self._to_send.read())  # at once, since the buffer never shrinks
        await self._stream.send_all(b"".join(records))
        return len(plain)

    async def linger(self) -> None:
        with suppress(ssl.SSLError):  # it asks for the client's goodbye, which is not needed
            self._tls.unwrap()
        await self._stream.send_all(self._to_send.read())
        await super().linger()

    async def _take_in(self) -> int:
        return self._arrived.write(await self._stream.receive_some(SLICE_BYTES))
