"""Asks for a tree in version 2 of Git's protocol.

`git fetch` offers only commits as what it has, and a candidate is a tree with no commit. The server
takes trees as well, and then leaves out all that they hold.
"""

from collections.abc import Iterable, Iterator, Sequence

from edge.client.runner.errors import Fault
from edge.common.pkt_lines import DATA, DELIMITER, FATAL, lines


def fetch_request(tree: str, held: Sequence[str]) -> bytes:
    arguments = ["no-progress", "ofs-delta", f"want {tree}", *(f"have {t}" for t in held), "done"]
    return lines([b"command=fetch"], DELIMITER) + lines(map(str.encode, arguments))


def pack_in(answer: Iterable[bytes]) -> Iterator[bytes]:
    for packet in _packets(answer):
        if packet.startswith(DATA):
            yield packet[1:]
        elif packet.startswith((FATAL, b"ERR ")):
            cause = packet.lstrip(FATAL).decode(errors="replace").strip()
            raise Fault(f"the server could not send the tree: {cause}")


def _packets(answer: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in answer:
        rest, at = rest + piece, 0
        while len(rest) >= at + 4 and len(rest) >= (end := at + _length(rest[at : at + 4])):
            yield rest[at + 4 : end]
            at = end
        rest = rest[at:]


def _length(digits: bytes) -> int:
    try:
        return max(4, int(digits, 16))  # the shorter ones only mark sections
    except ValueError:
        raise Fault("the answer to a fetch was not Git's") from None
