"""What the worker can be asked to do."""

from collections.abc import Callable
from typing import Any, NamedTuple

from edge.web.hosted.code import rows
from edge.web.hosted.code.markup import Lex

_KINDS: dict[str, Callable[..., Any]] = {
    "source": rows.source_lines,
    "patch": rows.patch_rows,
    "gap": rows.gap_rows,
}


class Job(NamedTuple):
    kind: str
    path: str  # chooses the language
    arguments: tuple[Any, ...]

    def run(self, lex: Lex) -> Any:
        return _KINDS[self.kind](lex, *self.arguments)
