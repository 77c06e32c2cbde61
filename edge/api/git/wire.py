"""Reads the body of a request from Git, which may be compressed."""

import re
import zlib
from collections.abc import AsyncGenerator, AsyncIterator

from edge.common.pkt_lines import FLUSH
from edge.core.errors import Code, Refusal
from edge.repos.limits import invalid

_LENGTH = re.compile(rb"[0-9a-fA-F]{4}")
_PIECE_BYTES = 2**20


async def inflated(pieces: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
    inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
    try:
        async for piece in pieces:
            while data := inflater.decompress(piece, _PIECE_BYTES):
                yield data
                piece = inflater.unconsumed_tail
            if inflater.unused_data:
                raise invalid("The body goes on after its gzip data.")
    except zlib.error:
        raise invalid("The body is not valid gzip.") from None


class Reader:
    """A request's body."""

    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces = pieces
        self._waiting = bytearray()

    async def take(self, size: int = _PIECE_BYTES) -> bytes:
        """Less than `size` only at the end."""
        while len(self._waiting) < size and (piece := await anext(self._pieces, None)) is not None:
            self._waiting += piece
        taken = bytes(self._waiting[:size])
        del self._waiting[:size]
        return taken

    async def lines(self, most_bytes: int) -> list[bytes]:
        """Up to the next flush."""
        found, left = [], most_bytes
        while (length := await self.take(4)) != FLUSH:
            size = int(length, 16) - 4 if _LENGTH.fullmatch(length) else -1
            if size < 0 or len(payload := await self.take(size)) < size:
                raise invalid("The body is not in Git's pkt-line format, or is cut short.")
            if (left := left - size - 4) < 0:
                raise Refusal(Code.too_large, f"A list in the body is over {most_bytes} bytes.")
            found.append(payload.removesuffix(b"\n"))
        return found
