"""What the templates of repositories need beyond the shared filters."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from edge.common.identities import principal_of
from edge.web.hosted.obstacles import plain_advice, plain_outcome

_EMAIL = re.compile(r" <[^<>]*>\Z")


def _size(count: int) -> str:
    if count < 1024:
        return f"{count} B"
    return f"{count / 1024:.1f} KiB" if count < 2**20 else f"{count / 2**20:.1f} MiB"


def _pairs(details: str) -> list[tuple[str, str]]:
    """A JSON object's fields that have a value, as text."""
    return [
        (name, value if isinstance(value, str) else orjson.dumps(value).decode())
        for name, value in orjson.loads(details).items()
        if value not in ("", None, [])
    ]


FILTERS: dict[str, Callable[..., Any]] = {
    "size": _size,
    "pairs": _pairs,
    "plain_advice": plain_advice,
    "plain_outcome": plain_outcome,
    "principal": principal_of,
    "short": lambda changeset: changeset[:10],
    "subject": lambda message: message.strip().partition("\n")[0].rstrip()[:300] or "(no message)",
    "without_email": lambda author: _EMAIL.sub("", author),
}
