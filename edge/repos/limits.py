"""AGWP's limits, and the checks that several operations share."""

import base64
import binascii
from typing import Any

import orjson

from edge.common.tokens import digest
from edge.core.errors import Code, Refusal

MAX_OBJECT_BYTES = 256 * 2**20
MAX_REQUEST_BYTES = 8 * 2**20
MAX_CHUNK_BYTES = 2**20
MAX_MESSAGE_BYTES = 64 * 1024
MAX_TITLE_BYTES = 300
MAX_BATCH = 10_000
MAX_CHANGESET_OPS = 100_000
MAX_PUBLISHED_AT_ONCE = 10_000
MAX_WAIT_MS = 30_000
DEFAULT_PAGE, MAX_PAGE = 100, 1000


def invalid(message: str) -> Refusal:
    return Refusal(Code.invalid_request, message)


def bounded_text(text: str, field: str, most_bytes: int, *, required: bool = False) -> str:
    if required and not text.strip():
        raise invalid(f"{field}: required.")
    if len(text.encode()) > most_bytes:
        raise invalid(f"{field}: at most {most_bytes} bytes.")
    if "\0" in text:
        raise invalid(f"{field}: holds a NUL character.")
    return text


def page_size(asked: int) -> int:
    return min(asked or DEFAULT_PAGE, MAX_PAGE)


class Listing:
    """Page tokens, each good only for the listing that made it. Name one by all its filters."""

    def __init__(self, *identity: object) -> None:
        self._mark = digest(repr(identity)).hex()[:12]

    def token(self, *position: str | int) -> str:
        return base64.urlsafe_b64encode(orjson.dumps([self._mark, *position])).decode().rstrip("=")

    def position(self, token: str, *kinds: type) -> list[Any] | None:
        """None for the first page. The values are a caller's text: never trust them further."""
        if not token:
            return None
        try:
            mark, *position = orjson.loads(base64.urlsafe_b64decode(token + "=="))
        except (ValueError, TypeError, binascii.Error):
            mark, position = None, []
        in_range = all(0 <= item < 2**63 for item in position if isinstance(item, int))
        if mark != self._mark or list(map(type, position)) != list(kinds) or not in_range:
            raise invalid("page_token: not from this listing.")
        return list(position)
