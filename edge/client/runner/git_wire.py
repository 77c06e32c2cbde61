"""Asks for a tree in version 2 of Git's protocol.

`git fetch` offers only commits as what it has, and a candidate is a tree with no commit. The server
takes trees as well, and then leaves out all that they hold.
"""

from collections.abc import Iterable, Iterator, Sequence

from edge.client.runner.errors import Fault

_PACK, _ERROR = b"\x01", (b"\x03", b"ERR ")


def fetch_request(tree: str, held: Sequence[str]) -> bytes:
    arguments = ["no-progress", "ofs-delta", f"want {tree}", *(f"have {t}" for t in held), "done"]
    return b"".join([_packet("command=fetch"), b"0001", *map(_packet, arguments), b"0000"])


def pack_in(answer: Iterable[bytes]) -> Iterator[bytes]:
    for packet in _packets(answer):
        if packet.startswith(_PACK):
            yield packet[1:]
        elif packet.startswith(_ERROR):
            cause = packet.lstrip(b"\x03").decode(errors="replace").strip()
            raise Fault(f"the server could not send the tree: {cause}")


def _packet(line: str) -> bytes:
    return f"{len(line) + 5:04x}{line}\n".encode()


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
