"""Reads a hosted file for showing."""

from contextlib import aclosing

from markupsafe import Markup

from edge.web.hosted.code.highlighter import highlight
from edge.web.hosted.code.jobs import Job
from edge.web.hosted.visit import Visit

MOST_BYTES = 4 * 2**20
LINES_A_PAGE = 5000
_BINARY_WITHIN = 8000  # how far Git looks for a NUL
# Never SVG: a browser draws these from their bytes alone, and they hold no script.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".bmp")


def is_picture(path: str) -> bool:
    return path.lower().endswith(_PICTURES)


async def text_of(visit: Visit, rev: str, path: str) -> str | None:
    """None for a file that is binary or too large."""
    content = bytearray()
    async with aclosing(visit.download(rev, path)) as chunks:
        async for chunk in chunks:
            content += chunk.data
            if chunk.total_size > MOST_BYTES or b"\0" in content[:_BINARY_WITHIN]:
                return None
    return content.decode(errors="backslashreplace")


def page_start(line: int) -> int:
    """The first line of the page that holds `line`."""
    return (line - 1) // LINES_A_PAGE * LINES_A_PAGE + 1


async def highlighted(path: str, lines: list[str], from_start: bool = True) -> list[Markup]:
    (shown,) = await highlight(Job("source", path, (lines, from_start)))
    return list(map(Markup, shown))
