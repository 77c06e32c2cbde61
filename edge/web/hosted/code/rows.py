"""The rows of a diff's table, in one column or side by side."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from edge.web.hosted.code.markup import Lex, Span, as_html, line_html, split_lines
from edge.web.hosted.code.patches import Hunk, Line, blocks, changed_words, hunks_of

_CONTEXT = 3  # Tree.Diff's default
_UNFOLDED = 25  # at each end of a gap, for each click
_CLASSES = {" ": "same", "+": "add", "-": "del"}
_NO_NEWLINE = "<small>no newline at the end</small>"


def source_lines(lex: Lex, lines: Sequence[str], from_start: bool) -> list[str]:
    return [line_html(pieces) for pieces in lex(lines, from_start)]


def patch_rows(lex: Lex, patch: str, split: bool, unfolds: bool = True) -> str:
    rows: list[str] = []
    after = 1  # the first line of the new file that has not been shown
    hunks = hunks_of(patch)
    every = [line for hunk in hunks for line in hunk.lines]
    if all(line.text.endswith("\r") or line.lacks_newline for line in every):
        for line in every:
            line.text = line.text.removesuffix("\r")
    for hunk in hunks:
        if hunk.new > after and not unfolds:
            rows.append(f'<tr class="gap"><td colspan="{3 + split}">…</td></tr>')
        elif hunk.new > after:
            rows.append(_gap(after, hunk.new - 1, hunk.old - hunk.new, split, hunk.section))
        rows += _hunk_rows(lex, hunk, split)
        after = hunk.new + sum(line.sign != "-" for line in hunk.lines)
    end = every[-_CONTEXT:]
    if unfolds and [line.sign for line in end] == [" "] * _CONTEXT and not end[-1].lacks_newline:
        rows.append(_gap(after, 0, end[-1].old - end[-1].new, split))
    return "".join(rows)


def gap_rows(lex: Lex, text: str, first: int, last: int, shift: int, split: bool) -> str:
    """Unfolds a gap beside the changes around it. A `last` of 0 is the file's end."""
    lines = split_lines(text)
    stop = min(last or len(lines), len(lines)) + 1

    def unfolded(start: int, end: int) -> str:
        texts = lines[start - 1 : end - 1]
        same = [Line(" ", text, at + shift, at) for at, text in enumerate(texts, start)]
        return "".join(_hunk_rows(lex, Hunk(start + shift, start, "", same), split))

    top, bottom = first + _UNFOLDED * (first > 1), stop - _UNFOLDED * bool(last)
    if bottom - top < _UNFOLDED:
        return unfolded(first, stop)
    still_folded = _gap(top, last and bottom - 1, shift, split)
    return unfolded(first, top) + still_folded + unfolded(bottom, stop)


def _hunk_rows(lex: Lex, hunk: Hunk, split: bool) -> Iterator[str]:
    has_removals = any(line.sign == "-" for line in hunk.lines)
    old = lex([one.text for one in hunk.lines if one.old], hunk.old == 1) if has_removals else []
    new = lex([one.text for one in hunk.lines if one.new], hunk.new == 1)

    def cell(line: Line, marked: Sequence[Span] = ()) -> str:
        pieces = new[line.new - hunk.new] if line.new else old[line.old - hunk.old]
        html = line_html(pieces, marked) + _NO_NEWLINE * line.lacks_newline
        return f'<td class="code {_CLASSES[line.sign]}">{html}</td>'

    for removed, added in blocks(hunk.lines):
        left, right = [], []
        for gone, come in zip_longest(removed, added):
            is_edit = gone and come and gone is not come
            marks = changed_words(gone.text, come.text) if is_edit else ([], [])
            if gone:
                left.append((gone, cell(gone, marks[0])))
            if come and come is not gone:
                right.append((come, cell(come, marks[1])))
        if split:
            right = left if removed[:1] == added[:1] else right
            for pair in zip_longest(left, right):
                yield f"<tr>{_side(pair[0], 'old')}{_side(pair[1], 'new')}</tr>"
        else:
            for line, code in left + right:
                yield f"<tr>{_number(line, 'old')}{_number(line, 'new')}{code}</tr>"


def _side(shown: tuple[Line, str] | None, side: str) -> str:
    return _number(shown[0], side) + shown[1] if shown else '<td class="void" colspan="2"></td>'


def _number(line: Line, side: str) -> str:
    return f'<td class="num {side} {_CLASSES[line.sign]}">{getattr(line, side) or ""}</td>'


def _gap(first: int, last: int, shift: int, split: bool, section: str = "") -> str:
    count = last - first + 1
    label = f"{count:,} unchanged line{'s' * (count > 1)}" if last else "Show what follows"
    return (
        f'<tr class="gap"><td colspan="{3 + split}"><button type="button" '
        f'data-gap="first={first}&amp;last={last}&amp;shift={shift}">{label}</button> '
        f"{as_html(section)}</td></tr>"
    )
