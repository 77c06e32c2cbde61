"""What the templates of repositories need beyond the shared filters."""

import re
from collections.abc import Callable
from typing import Any

import orjson
from markupsafe import Markup

from edge.common.identities import principal_of
from edge.web.hosted.code.markup import as_html
from edge.web.hosted.obstacles import plain_outcome

_EMAIL = re.compile(r" <[^<>]*>\Z")


def _verbatim(text: str) -> Markup:
    """For an element's content, never an attribute's."""
    return Markup(as_html(text))


def _prose(text: str) -> Markup:
    return Markup("\n".join(map(as_html, text.replace("\r\n", "\n").strip("\n").split("\n"))))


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
    "verbatim": _verbatim,
    "prose": _prose,
    "size": _size,
    "pairs": _pairs,
    "plain_outcome": plain_outcome,
    "principal": principal_of,
    "short": lambda changeset: changeset[:10],
    "subject": lambda message: message.strip().partition("\n")[0].rstrip()[:300] or "(no message)",
    "without_email": lambda author: _EMAIL.sub("", author),
}
