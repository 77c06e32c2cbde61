"""Pygments. Only the worker imports this."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

from pygments import token
from pygments.lexers import find_lexer_class, get_all_lexers

from edge.web.hosted.code.markup import Lex, Pieces, unlexed

_MOST_CHARACTERS = 400_000
_LONGEST_LINE = 2000  # longer ones are generated or minified

_CLASSES = {
    token.Comment: "c",
    token.Comment.Preproc: "k",
    token.Keyword: "k",
    token.Keyword.Constant: "v",
    token.Keyword.Type: "t",
    token.Operator.Word: "k",
    token.String: "s",
    token.Number: "v",
    token.Name.Attribute: "v",
    token.Name.Builtin: "v",
    token.Name.Constant: "v",
    token.Name.Class: "t",
    token.Name.Exception: "t",
    token.Name.Function: "f",
    token.Name.Decorator: "f",
    token.Name.Tag: "g",
    token.Generic.Heading: "f",
    token.Generic.Subheading: "f",
    token.Generic.Inserted: "g",
    token.Generic.Deleted: "k",
}
_OPENS_A_STRING = re.compile(r"[:=(,\[]\s*[a-zA-Z]{0,2}\Z")


def lexer_for(path: str) -> Lex:
    name, known = path.rpartition("/")[2], _lexer_names()
    names = known.get(name) or known.get(f"*.{name.rpartition('.')[2]}")
    if not names:
        return unlexed
    lexer = _best_lexer(*names)
    return lambda lines, from_start: _lex(lexer, lines, from_start)


@cache
def _lexer_names() -> dict[str, list[str]]:
    """By file name or `*.suffix`. Pygments' own search compiles a thousand patterns first."""
    names = defaultdict(list)
    for name, _, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns:
            names[pattern].append(name)
    return dict(names)


@cache
def _best_lexer(*names: str) -> Any:
    classes: list[Any] = [find_lexer_class(name) for name in names]
    return max(classes, key=lambda found: (found.priority, -len(found.name)))()


def _lex(lexer: Any, lines: Sequence[str], from_start: bool) -> list[Pieces]:
    if not lines or sum(map(len, lines)) > _MOST_CHARACTERS or max(map(len, lines)) > _LONGEST_LINE:
        return unlexed(lines, from_start)
    text = "\n".join([*lines, ""])
    text = f"{'' if from_start else _left_open(text)}\n{text}"
    lexed: list[Pieces] = [[]]
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        name = _class_of(kind)
        for index, part in enumerate(value.split("\n")):
            if index:
                lexed.append([])
            if (pieces := lexed[-1]) and pieces[-1][0] == name:
                pieces[-1] = name, pieces[-1][1] + part
            elif part:
                pieces.append((name, part))
    lexed = lexed[1:-1]
    # Some lexers drop or add text, and a reviewer must see exactly what is there.
    is_faithful = ["".join(part for _, part in pieces) for pieces in lexed] == list(lines)
    return lexed if is_faithful else unlexed(lines, from_start)


def _left_open(text: str) -> str:
    """What opened the comment or string within which this part of a file seems to start."""
    before, closer, _ = text.partition("*/\n")
    if closer and "/*" not in before:
        return "/*"
    before, quotes, after = text.partition('"""')
    return quotes if after.startswith("\n") and not _OPENS_A_STRING.search(before[-80:]) else ""


@cache
def _class_of(kind: Any) -> str:
    return _CLASSES.get(kind) or (_class_of(kind.parent) if kind.parent else "")
