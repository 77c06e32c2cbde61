"""The one place where a file's text becomes HTML."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from html import escape

# A line's text in pieces, each with its CSS class or ''.
Pieces = list[tuple[str, str]]
# Takes consecutive lines, and whether they are the file's first.
Lex = Callable[[Sequence[str], bool], list[Pieces]]
Span = tuple[int, int]

_NOT_PLAIN = re.compile(r"[^\t -~]+")
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Blank, though Unicode files them as letters or marks.
_BLANK = re.compile("[\u115f\u1160\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]")


def unlexed(lines: Sequence[str], _from_start: bool) -> list[Pieces]:
    return [[("", line)] for line in lines]


def as_html(text: str) -> str:
    """Characters that would hide or reorder text are spelled out."""
    return _NOT_PLAIN.sub(_spell_out, escape(text, quote=False))


def line_html(pieces: Pieces, marked: Sequence[Span] = ()) -> str:
    """`marked` is in order, and counts characters of the line."""
    if not marked:
        return "".join([_piece_html(kind, text) for kind, text in pieces])
    return "".join(_with_marks(pieces, marked))


def split_lines(text: str) -> list[str]:
    """Only at line feeds, as Git counts lines."""
    return without_returns(text.removesuffix("\n").split("\n")) if text else []


def without_returns(lines: list[str]) -> list[str]:
    """Carriage returns are worth showing only if some lines lack them. The last may have no end."""
    if lines and all(line.endswith("\r") for line in lines[:-1] or lines):
        return [line.removesuffix("\r") for line in lines]
    return lines


def _piece_html(kind: str, text: str) -> str:
    return f'<span class="{kind}">{as_html(text)}</span>' if kind else as_html(text)


def _with_marks(pieces: Pieces, marked: Sequence[Span]) -> Iterator[str]:
    edges = [edge for span in reversed(marked) for edge in reversed(span)]
    at = 0
    for kind, text in pieces:
        while edges and edges[-1] <= at + len(text):
            cut = edges.pop() - at
            if cut:
                yield _piece_html(kind, text[:cut])
            yield "<mark>" if len(edges) % 2 else "</mark>"
            at, text = at + cut, text[cut:]
        if text:
            yield _piece_html(kind, text)
        at += len(text)


def _spell_out(found: re.Match[str]) -> str:
    return "".join(
        f"<u>{character.encode('unicode_escape').decode()}</u>"
        if unicodedata.category(character) in _UNSEEN_CATEGORIES or _BLANK.match(character)
        else character
        for character in found[0]
    ).replace("</u><u>", "")
