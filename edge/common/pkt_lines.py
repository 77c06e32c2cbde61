"""Git's framing: a line is four hex digits of length and its bytes, and `0000` ends a list."""

from collections.abc import Iterable

FLUSH, DELIMITER = b"0000", b"0001"
DATA, MESSAGES, FATAL = b"\1", b"\2", b"\3"  # side bands

_LONGEST_IN_BAND = 65515


def line(payload: bytes) -> bytes:
    return b"%04x%s" % (len(payload) + 4, payload)


def lines(payloads: Iterable[bytes], end: bytes = FLUSH) -> bytes:
    return b"".join(line(payload + b"\n") for payload in payloads) + end


def in_band(band: bytes, data: bytes) -> bytes:
    starts = range(0, len(data), _LONGEST_IN_BAND)
    return b"".join(line(band + data[start : start + _LONGEST_IN_BAND]) for start in starts)
