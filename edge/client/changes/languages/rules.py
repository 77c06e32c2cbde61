"""The form in which a language is described."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from edge.client.changes.naming import module_name
from edge.client.changes.syntax import Source


class Declared(NamedTuple):
    name: str
    owner: str = ""  # for a method that is written outside its type
    private: bool = False
    # The code is elsewhere, or is declared elsewhere too, so the file also counts as using it.
    shared: bool = False


class Binding(NamedTuple):
    """`local` is this file's name for `name` in `module`; with no `name`, for the module."""

    local: str  # `*` if all of the module's names come in
    module: str
    name: str = ""
    standard: bool = False  # from the language's own library, which no teammate edits


Reader = Callable[[Source, Node], Iterable[Declared]]


def named(source: Source, node: Node) -> Iterable[Declared]:
    return [Declared(source.field(node, "name"))]


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


class Rules(NamedTuple):
    grammar: str
    # By kind of node. Everything inside one of these belongs to it.
    definitions: Mapping[str, Reader]
    # Kinds whose members are definitions of their own. The rest of the text is the type's.
    types: Mapping[str, Reader]
    # Kinds that are only looked into.
    groups: frozenset[str]
    # Captures @import, @call, @type and @constant, and @method and @member, whose first and last
    # children are the receiver and the name.
    uses: str
    bindings: Callable[[Source, Node], Iterable[Binding]]
    # Kinds that belong to the definition after them.
    prefixes: frozenset[str] = frozenset()
    # Members that are used without being named, so that a change to one is their type's.
    constructors: Callable[[str], bool] = lambda _name: False
    # Top-level names that the files of one module share, and that no other module can use.
    internal: Callable[[str], bool] = lambda _name: False
    module: Callable[[Source, str], str] = lambda _source, path: module_name(path)
    # The names under which top-level names are exported, or None if all are, as themselves.
    exports: Callable[[Source], Mapping[str, list[str]] | None] = lambda _source: None
    # Whether other files' names are in scope with no import, and their types with no module.
    open_scope: bool = True
    global_types: bool = False
    hides_private: bool = True
