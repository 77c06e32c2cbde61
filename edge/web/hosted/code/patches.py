"""Reads a unified patch, and finds the words that changed within its lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from rapidfuzz.distance import Indel

from edge.web.hosted.code.markup import Span

_HUNK = re.compile(r"@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@ ?(.*)")
_MODE = re.compile(r"^(old|new|new file|deleted file) mode (\d+)$", re.MULTILINE)
_WORDS = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED = 500
# Below this share of text in common, marks would cover most of both lines.
_LEAST_ALIKE = 0.4
_MODES = {
    "100644": "a plain file",
    "100755": "an executable file",
    "120000": "a symbolic link",
    "160000": "a submodule",
}


@dataclass(slots=True)
class Line:
    sign: str  # a space, + or -
    text: str
    old: int  # its number on each side, or 0 where it is not there
    new: int
    lacks_newline: bool = False


@dataclass(slots=True)
class Hunk:
    old: int  # the number of its first line on each side
    new: int
    section: str
    lines: list[Line] = field(default_factory=list)


def hunks_of(patch: str) -> list[Hunk]:
    hunks: list[Hunk] = []
    old = new = 0
    is_header = True
    for row in patch.split("\n"):
        sign = row[:1]
        if sign == "@" and (start := _HUNK.match(row)):
            # A side with no lines names the line before.
            old, new = int(start[1]) + bool(start[2]), int(start[3]) + bool(start[4])
            hunks.append(Hunk(old, new, start[5].rstrip()))
            is_header = False
        elif is_header := is_header or sign in ("d", ""):  # a change of type has two headers
            continue
        elif sign == "\\":
            hunks[-1].lines[-1].lacks_newline = True
        else:
            in_old, in_new = sign != "+", sign != "-"
            hunks[-1].lines.append(Line(sign, row[1:], old * in_old, new * in_new))
            old, new = old + in_old, new + in_new
    return hunks


def mode_change(patch: str) -> str:
    """In words, or '' if there is nothing unusual to say."""
    modes = {side.split()[0]: _MODES.get(mode, mode) for side, mode in _MODE.findall(patch)}
    old, new = modes.get("old") or modes.get("deleted"), modes.get("new")
    if old and new:
        return f"was {old}, now {new}"
    return "" if (old or new) == _MODES["100644"] else old or new or ""


def blocks(lines: list[Line]) -> Iterator[tuple[list[Line], list[Line]]]:
    """Removed lines with the added ones that follow. An unchanged line stands alone, on both."""
    removed: list[Line] = []
    added: list[Line] = []
    for line in lines:
        if (line.sign == " " and removed) or (line.sign != "+" and added):
            yield removed, added
            removed, added = [], []
        if line.sign == " ":
            yield [line], [line]
        else:
            (added if line.sign == "+" else removed).append(line)
    if removed or added:
        yield removed, added


def changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [], []
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    gone: list[Span] = []
    come: list[Span] = []
    for tag, old_start, old_end, new_start, new_end in Indel.opcodes(before, after).as_list():
        if tag != "equal":
            _extend(gone, old, old_at[old_start], old_at[old_end])
            _extend(come, new, new_at[new_start], new_at[new_end])
    kept = len(old.lstrip()) - sum(len(old[start:end].strip()) for start, end in gone)
    is_alike = kept >= _LEAST_ALIKE * max(len(old.lstrip()), len(new.lstrip()))
    return (gone, come) if is_alike else ([], [])


def _extend(spans: list[Span], text: str, start: int, end: int) -> None:
    if start == end:
        return
    if spans and len(text[spans[-1][1] : start].strip()) < 2:  # too little to leave unmarked
        start = spans.pop()[0]
    spans.append((start, end))
