"""Tree-sitter, loaded on first use and held to a time limit."""

import importlib
import time
from collections.abc import Callable
from functools import cache

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Tree

# Half a megabyte of ordinary code parses in a fraction of this. Error recovery can take minutes.
# It is the processor's time, so that a busy machine gives the same answers.
_SECONDS = 0.3
_CHUNK = 16_384


class TooSlow(Exception):
    """The text could not be read in the time that a hook can spare."""


@cache
def _grammar(name: str) -> Language:
    module, _, function = name.partition(":")
    return Language(getattr(importlib.import_module(module), function or "language")())


@cache
def _query(grammar: str, patterns: str) -> Query:
    return Query(_grammar(grammar), patterns)


def parse(grammar: str, source: bytes, edited: Tree | None = None) -> Tree:
    """`grammar` is a wheel's module, with `:function` if the wheel holds several."""
    parser = Parser(_grammar(grammar))
    overdue = _timer()

    # Only a parse from a callback can be stopped, and ending the text also stops a slow lexer.
    def read(offset: int, _point: object) -> bytes:
        return b"" if overdue() else source[offset : offset + _CHUNK]

    try:
        tree = parser.parse(read, *([edited] if edited else []), progress_callback=overdue)  # type: ignore[call-overload]
    except ValueError:
        raise TooSlow from None
    if overdue():
        raise TooSlow
    return tree  # type: ignore[no-any-return]


def capture(grammar: str, patterns: str, root: Node, start: int, end: int) -> dict[str, list[Node]]:
    """What the patterns capture in a range of bytes, or as much of it as was found in time."""
    cursor = QueryCursor(_query(grammar, patterns))
    cursor.set_byte_range(start, end)
    return cursor.captures(root, progress_callback=_timer())


def _timer() -> Callable[..., bool]:
    """Says whether the time is spent. It is asked often, and the wall's clock is the cheaper."""
    earliest, deadline = time.monotonic() + _SECONDS, time.thread_time() + _SECONDS
    return lambda *_: time.monotonic() > earliest and time.thread_time() > deadline


class Source:
    """A text and its tree. A tree that was read through a callback does not hold its text."""

    def __init__(self, grammar: str, data: bytes, edited: Tree | None = None) -> None:
        self.data = data
        self.tree = parse(grammar, data, edited)
        self.root = self.tree.root_node

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))


def encode(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can carry half of a surrogate pair
