"""The outlines of the files last seen. One edit's result is the next edit's starting point."""

import threading

from edge.client.changes.outline import Outline

# A tree takes some 30 times the room of its text.
_MAX_FILES = 10
_MAX_BYTES = 48_000

_outlines: dict[tuple[str, bytes], Outline] = {}
_lock = threading.Lock()


def is_kept(data: bytes) -> bool:
    return len(data) <= _MAX_BYTES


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
        while len(_outlines) + files > _MAX_FILES:
            del _outlines[next(iter(_outlines))]
