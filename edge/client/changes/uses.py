"""The symbols of other files that a file depends on."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from edge.client.changes import naming
from edge.client.changes.languages.rules import Binding
from edge.client.changes.outline import Outline
from edge.client.changes.syntax import capture

_SELF = frozenset(("self", "this", "cls", "Self"))
_LAST_WORD = re.compile(r"(?<![\w$])[\w$]++\Z")
_FIRST_WORD = re.compile(r"[\w$]*")
# `cart: Cart`, `cart = new shop.Cart`, `cart := NewCart` and `cart *Cart`; then `Cart& cart`.
_TYPE_AFTER = re.compile(
    r"\b(\w++)\??[ \t]*+(?::=|[:=])?[ \t]*+(?:new |mut |[&*\"'])*+(?:[a-z]\w*+(?:\.|::))?"
    r"(?:New(?=[A-Z]))?([A-Z]\w*+)"
)
_TYPE_BEFORE = re.compile(r"\b([A-Z]\w*+)(?:<[^<>\n]{0,80}>)?[ \t&*?]++\Z")
# Bytes on each side of the edit. More would give more names than a check can carry.
_REACH = 32_000
_MAX_SCOPES = 8
_MAX_MENTIONS = 40
_MAX_TYPED_RECEIVERS = 100


def uses_of(outline: Outline, offset: int) -> dict[str, str]:
    """Each symbol, with the word that stands for it in this file. Imported names come first."""
    own = {definition.symbol for definition in outline.spans}
    found: dict[str, str] = {}
    for symbol, word in _Uses(outline, offset).read():
        if symbol and symbol not in own:
            found.setdefault(symbol, word)
    return found | {symbol: symbol.rpartition(".")[2] for symbol in sorted(outline.shared)}


class _Uses:
    def __init__(self, outline: Outline, offset: int) -> None:
        self.outline = outline
        self.rules = rules = outline.rules
        self.source = source = outline.source
        start = max(0, offset - _REACH)
        self.captured = capture(rules.grammar, rules.uses, source.root, start, start + 2 * _REACH)
        if start:
            top = capture(rules.grammar, rules.uses, source.root, 0, min(start, _REACH))
            self.captured.setdefault("import", []).extend(top.get("import", ()))
        self.bindings = [
            binding for node in self._nodes("import") for binding in rules.bindings(source, node)
        ]
        self.bound = {binding.local: binding for binding in self.bindings}
        self.defined = {definition.name for definition in outline.spans}
        self.types: dict[str, list[str]] = {}

    def read(self) -> Iterator[tuple[str, str]]:
        for binding in self.bindings:
            if binding.name and not binding.standard:
                yield from ((symbol, binding.local) for symbol in self._imported(binding))
        yield from self._bare_names()
        for kind in ("method", "member"):
            for receiver, name in dict.fromkeys(map(self._parts, self._distinct(kind))):
                if name:
                    yield from ((s, name) for s in self._member(receiver, name, kind == "method"))

    def _nodes(self, kind: str) -> list[Node]:
        return sorted(self.captured.get(kind, ()), key=lambda node: node.start_byte)

    def _distinct(self, kind: str) -> Iterable[Node]:
        data = self.source.data
        return {
            data[node.start_byte : node.end_byte]
            if node.end_byte - node.start_byte < 80
            else node.id: node
            for node in self._nodes(kind)
        }.values()

    def _imported(self, binding: Binding) -> Iterator[str]:
        if self.rules.global_types and binding.name[0].isupper():
            yield binding.name
        else:
            yield naming.symbol(binding.name, binding.module)
        if binding.name == "default":  # the default export's own name is most often this one
            yield naming.symbol(binding.local, binding.module)

    def _bare_names(self) -> Iterator[tuple[str, str]]:
        if not (self.rules.open_scope or self.wildcards):
            return
        scopes = [self.outline.module, *self.wildcards][:_MAX_SCOPES]
        for kind in ("call", "type", "constant"):
            for name in dict.fromkeys(map(self.source.text, self._nodes(kind))):
                if not name or name in self.bound or name in self.defined:
                    continue
                if kind == "constant" and not name[0].isupper():
                    continue
                if self.rules.internal(name):
                    yield naming.qualified(name, self.outline.module), name
                elif not naming.is_common(name) or (kind != "call" and self.rules.global_types):
                    yield name if len(name) > 2 else "", name
                elif kind != "constant":
                    yield from ((naming.qualified(name, scope), name) for scope in scopes)

    @cached_property
    def wildcards(self) -> list[str]:
        return [b.module for b in self.bindings if b.local == "*" and not b.standard]

    def _parts(self, node: Node) -> tuple[str, str]:
        """The last word of the receiver, and the member's name."""
        data = self.source.data
        first = node.child(0)
        last = node.child_by_field_name("name") or node.child(node.child_count - 1)
        if not first or not last:
            return "", ""
        # Only the ends are read: in a long chain of calls, each receiver holds all the others.
        tail = data[max(first.start_byte, first.end_byte - 60) : first.end_byte]
        head = data[last.start_byte : min(last.end_byte, last.start_byte + 121)]
        receiver, name = tail.decode(errors="replace"), head.decode(errors="replace")
        if not receiver.isidentifier():
            word = _LAST_WORD.search(receiver.removesuffix("()"))
            receiver = word[0] if word else ""
        return receiver, name if name.isidentifier() else _FIRST_WORD.findall(name)[0]

    def _member(self, receiver: str, name: str, called: bool) -> list[str]:
        binding = self.bound.get(receiver)
        if binding and binding.standard:
            return []
        if receiver in _SELF and (not called or name in self.defined):
            return []
        if not naming.is_common(name):
            return [name]
        if binding:
            owner = binding.module if binding.name in ("", "default") else binding.name
            owners = [owner, _as_type(receiver)]
        elif receiver[:1].isupper():
            owners = [receiver]
        elif called and receiver and receiver not in _SELF:
            owners = self._types_of(receiver)
        else:
            owners = []
        return [naming.qualified(name, owner) for owner in owners]

    def _types_of(self, variable: str) -> list[str]:
        """The type beside the variable's first mention; or else its name, as a type or module."""
        if variable not in self.types and len(self.types) < _MAX_TYPED_RECEIVERS:
            self.types[variable] = self._declared_type(variable) or [_as_type(variable), variable]
        return self.types.get(variable, [])

    def _declared_type(self, variable: str) -> list[str]:
        text, start = self.text, 0
        for _ in range(_MAX_MENTIONS):
            start = text.find(variable, start) + 1
            if not start:
                break
            if after := _TYPE_AFTER.match(text, start - 1):
                if after[1] == variable:
                    return [after[2]]
            elif self.rules.global_types:
                before = _TYPE_BEFORE.search(text, max(0, start - 80), start - 1)
                if before and not text[start + len(variable) - 1 : start + len(variable)].isalnum():
                    return [before[1]]
        return []

    @cached_property
    def text(self) -> str:
        return self.source.data.decode(errors="replace")


def _as_type(variable: str) -> str:
    return "".join(part[:1].upper() + part[1:] for part in variable.split("_"))
