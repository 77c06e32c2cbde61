"""The outlines of the files last seen. One edit's result is the next edit's starting point."""

import threading

from edge.client.changes.outline import Outline

_MAX_FILES = 10
# Of text, in all. A tree takes some 30 times the room of its text.
_MAX_BYTES = 480_000

_outlines: dict[tuple[str, bytes], Outline] = {}
_lock = threading.Lock()


def is_kept(data: bytes) -> bool:
    """Only if there is room for it before an edit, after it, and after the next."""
    return 3 * len(data) <= _MAX_BYTES


def recall(path: str, data: bytes) -> Outline | None:
    return _outlines.get((path, data))


def remember(path: str, outline: Outline) -> None:
    key = path, outline.source.data
    if is_kept(outline.source.data):
        with _lock:
            _outlines.pop(key, None)
            _outlines[key] = outline
        make_room(0)


def make_room(files: int = 2) -> None:
    """For an edit's two texts. Freeing a tree takes a while, so do it while nobody waits."""
    with _lock:
        while len(_outlines) + files > _MAX_FILES or _bytes_kept() > _MAX_BYTES:
            del _outlines[next(iter(_outlines))]


def _bytes_kept() -> int:
    return sum(len(data) for _, data in _outlines)
