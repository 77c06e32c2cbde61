"""What a file defines, and which text belongs to each definition."""

from typing import NamedTuple

from tree_sitter import Node

from edge.client.changes import naming
from edge.client.changes.languages.rules import Declared, Rules
from edge.client.changes.syntax import Source

_MAX_DEPTH = 100
_PUNCTUATION = frozenset((";", ",", "{", "}"))


class Definition(NamedTuple):
    name: str
    symbol: str


class Outline:
    """A function owns all that is inside it, and a type all but its methods and comments."""

    def __init__(self, rules: Rules, source: Source, path: str) -> None:
        self.rules = rules
        self.source = source
        self.module = rules.module(source, path)
        self.spans: dict[Definition, list[tuple[int, int]]] = {}
        self.shared: set[str] = set()
        self._exports = rules.exports(source)
        self._prefixes: list[Node] = []
        self._visit(source.root, [], 0)

    def text_of(self, definition: Definition) -> list[bytes]:
        return [self.source.data[start:end] for start, end in self.spans.get(definition, ())]

    def touching(self, start: int, end: int) -> list[Definition]:
        return [
            definition
            for definition, spans in self.spans.items()
            if any(first <= end and start <= last for first, last in spans)
        ]

    def _visit(self, parent: Node, enclosing: list[Definition], depth: int) -> None:
        rules = self.rules
        for node in parent.children if depth < _MAX_DEPTH else ():
            kind = node.type
            if kind in _PUNCTUATION or kind.endswith("comment"):
                continue
            if kind in rules.prefixes:
                self._prefixes.append(node)
            elif found := self._read(node, enclosing):
                if kind in rules.types:
                    self._visit(node, found, depth + 1)
                else:
                    self._give(node, found)
            elif kind in rules.groups or kind == "ERROR":
                self._visit(node, enclosing, depth + 1)
            elif node.is_named or enclosing:
                self._give(node, enclosing)

    def _give(self, node: Node, definitions: list[Definition]) -> None:
        start = (self._prefixes[0] if self._prefixes else node).start_byte
        self._prefixes.clear()
        for definition in definitions:
            self.spans.setdefault(definition, []).append((start, node.end_byte))

    def _read(self, node: Node, enclosing: list[Definition]) -> list[Definition]:
        is_type = node.type in self.rules.types
        reader = (self.rules.types if is_type else self.rules.definitions).get(node.type)
        found: list[Definition] = []
        for declared in reader(self.source, node) if reader else ():
            owner = declared.owner or (enclosing[0].name if enclosing else "")
            if not declared.name:
                continue
            if declared.name == owner or self.rules.constructors(declared.name):
                found += enclosing or ([Definition(owner, owner)] if owner else [])
                continue
            symbols = self._symbols(declared, owner, is_type)
            found += [Definition(declared.name, symbol) for symbol in symbols]
            if declared.shared:
                self.shared.update(symbols)
        return found

    def _symbols(self, declared: Declared, owner: str, is_type: bool) -> list[str]:
        name = declared.name
        if is_type and self.rules.global_types:
            return [name]
        names = [name] if owner or self._exports is None else self._exports.get(name)
        is_internal = not owner and self.rules.internal(name)
        if (declared.private and self.rules.hides_private) or is_internal or not names:
            return [naming.qualified(name, owner or self.module)]
        return [naming.symbol(exported, owner or self.module) for exported in names]
