"""The symbols that an edit changes, and those that its file depends on."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from typing import NamedTuple

from edge.client.changes.languages import rules_for
from edge.client.changes.languages.rules import Rules
from edge.client.changes.naming import is_sendable
from edge.client.changes.outline import Definition, Outline
from edge.client.changes.recent import is_kept, recall, remember
from edge.client.changes.syntax import Source, TooSlow, encode
from edge.client.changes.uses import uses_of
from edge.client.hook.contract import Replacement
from edge.common.masking import mask_secrets

_MAX_SOURCE = 512 * 1024
_MINIFIED_LINE = 500
_MAX_REPORTED = 24
_MAX_SYMBOLS = 60
_MAX_IMPORTS = 200
# Both lists go in a URL, and nginx refuses a request line over 8 KB.
_MAX_LIST_BYTES = 2500
_MAX_PLACES = 50
_NEAR = 4000  # bytes on each side of an edit in which to look for the names that it is about
_WORDS_ONLY = bytes(b if b > 127 or chr(b).isalnum() or b in b"_$" else 32 for b in range(256))


class Changed(NamedTuple):
    names: list[str]  # as the source spells them
    symbols: list[str]


class _Comparison(NamedTuple):
    changed: list[Definition]
    after: Outline
    offset: int


def changed(path: str, before: str, after: str) -> Changed:
    """New definitions come first."""
    comparison = _compare(path, before, after)
    return _reported(comparison.changed if comparison else [])


def around(path: str, text: str, steps: Sequence[Replacement]) -> Changed:
    """For want of the old text: the definitions that hold what the replacements put in."""
    comparison = _compare(path, text, text)
    found: list[Definition] = []
    for step in steps[:_MAX_PLACES]:
        inserted = encode(step.after.strip())
        if comparison and inserted:
            data, start = comparison.after.source.data, -1
            for _ in range(min(data.count(inserted), _MAX_PLACES // len(steps) + 1)):
                start = data.find(inserted, start + 1)
                found += comparison.after.touching(start, start + len(inserted))
    return _reported(found)


def at_stake(path: str, before: str, after: str | None) -> tuple[list[str], list[str]]:
    """A check's `symbols` and `imports`. With no `after`, any definition may be about to change."""
    comparison = _compare(path, before, before if after is None else after)
    if not comparison:
        return [], []
    outline = comparison.after
    definitions = list(outline.spans) if after is None else comparison.changed
    uses = uses_of(outline, comparison.offset)
    ranked = list(uses)
    if len(uses) + 2 * len(definitions) > _MAX_SYMBOLS:
        distances = _distances(outline.source.data, comparison.offset)
        ranked.sort(key=lambda symbol: distances.get(uses[symbol], _NEAR))
    imports = _fitting(ranked, _MAX_IMPORTS)
    # Claims are matched against `symbols` alone, and name things as the source does.
    own = [*(d.symbol for d in definitions), *(d.name for d in definitions)]
    foreign = [symbol for symbol in imports if symbol not in outline.shared]
    return _fitting(own + foreign, _MAX_SYMBOLS), imports


def read_ahead(path: str, text: str) -> None:
    """Makes the next question about this text quick."""
    if (rules := rules_for(path)) and _is_handwritten(text) and is_kept(data := encode(text)):
        with suppress(TooSlow):
            _outline(rules, path, data)


def _reported(definitions: list[Definition]) -> Changed:
    return Changed(
        _fitting((d.name for d in definitions), _MAX_REPORTED),
        _fitting((d.symbol for d in definitions), _MAX_REPORTED),
    )


def _fitting(names: Iterable[str], limit: int) -> list[str]:
    kept: list[str] = []
    room = _MAX_LIST_BYTES
    for name in filter(is_sendable, dict.fromkeys(names)):
        room -= len(name) if name.isascii() else 3 * len(name.encode())
        if room < 0 or len(kept) == limit:
            break
        # Broken syntax can make the inside of a string pass for a name.
        if len(name) < 17 or mask_secrets(name) == name:
            kept.append(name)
    return kept


def _distances(data: bytes, offset: int) -> dict[str, int]:
    """Ranks the words around a place by their nearest mention."""
    while offset and data[offset - 1 : offset].translate(_WORDS_ONLY) != b" ":
        offset -= 1
    preceding, following = (
        side.translate(_WORDS_ONLY).decode(errors="replace").split()
        for side in (data[max(0, offset - _NEAR) : offset], data[offset : offset + _NEAR])
    )
    outwards = dict.fromkeys(chain.from_iterable(zip_longest(following, preceding[::-1])))
    return {word: rank for rank, word in enumerate(outwards)}


def _compare(path: str, before: str, after: str) -> _Comparison | None:
    rules = rules_for(path)
    if not rules or not (_is_handwritten(before) and _is_handwritten(after)):
        return None
    old_data, new_data = encode(before), encode(after)
    try:
        old = _outline(rules, path, old_data)
        if old_data == new_data:
            return _Comparison([], old, 0)
        start = _shared_length(old_data, new_data)
        tail = _shared_length(old_data[start:][::-1], new_data[start:][::-1])
        old_end, new_end = len(old_data) - tail, len(new_data) - tail
        points = _point(old_data, start), _point(old_data, old_end), _point(new_data, new_end)
        tree = old.source.tree.copy()
        tree.edit(start, old_end, new_end, *points)
        new = Outline(rules, Source(rules.grammar, new_data, tree), path)
    except TooSlow:
        return None
    if not new.source.root.has_error:  # recovery from an error depends on the earlier tree
        remember(path, new)
    # An edit that breaks the syntax can hide definitions far from itself. They have not changed.
    near = dict.fromkeys([*new.touching(start, new_end), *old.touching(start, old_end)])
    different = [d for d in near if old.text_of(d) != new.text_of(d)]
    # Those that others can name come before the rest, since only so many are sent.
    different.sort(key=lambda d: (d.name != d.symbol, d in old.spans))
    return _Comparison(different, new, start)


def _outline(rules: Rules, path: str, data: bytes) -> Outline:
    outline = recall(path, data) or Outline(rules, Source(rules.grammar, data), path)
    remember(path, outline)
    return outline


def _is_handwritten(text: str) -> bool:
    """The names in a minified file mean nothing, and its tree can take hundreds of megabytes."""
    return len(text) <= min(_MAX_SOURCE, 20_000 + _MINIFIED_LINE * text.count("\n"))


def _shared_length(first: bytes, second: bytes) -> int:
    """Of their common start, found by halving so that the comparing is done in C."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _point(data: bytes, offset: int) -> tuple[int, int]:
    return data.count(b"\n", 0, offset), offset - data.rfind(b"\n", 0, offset) - 1
