"""The server's side of `git push` on the wire. Git itself never runs a hook or writes a ref."""

import re
from collections.abc import AsyncIterator, Mapping
from typing import NamedTuple

import trio

from edge.api.git import wire
from edge.api.responses import as_refusal
from edge.common import pkt_lines
from edge.core.errors import Refusal
from edge.repos.limits import MAX_REQUEST_BYTES, invalid
from edge.repos.pushes import Push
from edge.repos.pushes_rules import Command
from storage import names

_NO_ID = "0" * 40
_CAPABILITIES = (
    b"report-status delete-refs side-band-64k quiet atomic ofs-delta push-options "
    b"object-format=sha1 agent=signalbox"
)
_COMMAND = re.compile(r"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\0-\x20]{1,4096})")
# Proxies end a request that is silent for a minute, and checking a large push takes longer.
_KEEP_ALIVE_SECONDS = 5


class Request(NamedTuple):
    commands: list[Command]
    options: list[str]
    capabilities: list[bytes]


def advertisement(refs: Mapping[str, str]) -> bytes:
    """Proposals go unnamed, or `git push --mirror` would try to delete them."""
    listed = [
        f"{oid} {'.have' if name.startswith(names.PROPOSALS) else name}".encode()
        for name, oid in sorted(refs.items())
    ] or [f"{_NO_ID} capabilities^{{}}".encode()]
    return pkt_lines.lines([listed[0] + b"\0" + _CAPABILITIES, *listed[1:]])


async def read_request(body: wire.Reader) -> Request:
    """Leaves the pack in `body`."""
    # A shallow clone's boundary does not matter: the history is whole on this side, or refused.
    sent = [one for one in await body.lines(MAX_REQUEST_BYTES) if not one.startswith(b"shallow ")]
    if not sent:  # before a large push, Git tries its credentials with an empty one
        return Request([], [], [])
    sent[0], _, asked = sent[0].partition(b"\0")
    capabilities = asked.split()
    options = await body.lines(MAX_REQUEST_BYTES) if b"push-options" in capabilities else []
    texts = [option.decode(errors="replace") for option in options]
    return Request(list(map(_command, sent)), texts, capabilities)


def _command(sent: bytes) -> Command:
    if not (found := _COMMAND.fullmatch(sent.decode(errors="surrogateescape"))):
        raise invalid("Each command of a push is two SHA-1 ids and a ref's name.")
    old, new = ("" if oid == _NO_ID else oid for oid in found.group(1, 2))
    return Command(found[3], old, new)


async def answer(push: Push, request: Request, request_id: str) -> AsyncIterator[bytes]:
    has_bands = b"side-band-64k" in request.capabilities
    while not push.has_ended.is_set():
        with trio.move_on_after(_KEEP_ALIVE_SECONDS) as silence:
            await push.has_ended.wait()
        if has_bands and silence.cancelled_caught:
            yield pkt_lines.line(pkt_lines.DATA)
    if push.failure:
        push.refuse_the_rest(as_refusal(push.failure, request_id))

    report = b""
    if b"report-status" in request.capabilities:
        statuses = (_status(command, push.refused.get(command)) for command in request.commands)
        report = pkt_lines.lines([b"unpack ok", *statuses])
    if has_bands:
        notes = "".join(f"{_printable(note)}\n" for note in push.notes).encode()
        report = (
            pkt_lines.in_band(pkt_lines.MESSAGES, notes)
            + pkt_lines.in_band(pkt_lines.DATA, report)
            + pkt_lines.FLUSH
        )
    yield report


def _status(command: Command, refusal: Refusal | None) -> bytes:
    ref = command.ref.encode(errors="surrogateescape")
    return b"ng %s %s" % (ref, _printable(refusal.message).encode()) if refusal else b"ok " + ref


def _printable(text: str) -> str:
    """It goes to a terminal."""
    return "".join(filter(str.isprintable, text[:2000]))
