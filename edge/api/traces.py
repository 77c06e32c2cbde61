"""A caller's W3C trace context, and what the server needs of whatever exports spans."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

# A later version may add fields, and version ff never exists.
_TRACEPARENT = re.compile(
    rb"(?!ff|00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(-.*)?"
)


class Parent(NamedTuple):
    trace_id: str
    span_id: str
    sampled: bool


class Answered(NamedTuple):
    """What is told of a request. It holds no secret: only the trace id is the client's text."""

    id: str
    method: str
    route: str
    status: int  # for gRPC, the HTTP status that stands for its own
    code: str  # of the refusal, if it was one
    seconds: float
    remote: str
    trace_id: str = ""

    def __str__(self) -> str:
        request_id, method, route, status, code, seconds, remote, trace_id = self
        return (
            f'id={request_id} route="{method} {route}" status={status}{code and " code="}{code} '
            f"ms={seconds * 1000:.1f} remote={remote}{trace_id and ' trace_id='}{trace_id}"
        )


class Tracer(Protocol):
    def begin(self, parent: Parent | None) -> tuple[str, Callable[[Answered], None] | None]:
        """The trace's id and, if it is sampled, what ends the request's span."""


def parent_in(headers: Iterable[tuple[bytes, bytes]]) -> Parent | None:
    """A malformed header is ignored, as the standard asks."""
    for name, value in headers:
        if name == b"traceparent" and (found := _TRACEPARENT.fullmatch(value)):
            return Parent(found[1].decode(), found[2].decode(), bool(int(found[3], 16) & 1))
    return None
