import re
from collections.abc import Iterator
from pathlib import PurePath

from tree_sitter import Node

from edge.client.changes.languages.rules import Binding, Declared, Rules, kinds, named
from edge.client.changes.naming import module_name
from edge.client.changes.syntax import Source

_STANDARD = kinds("""archive bufio bytes cmp compress container context crypto database embed
    encoding errors flag fmt go hash html image io iter log maps math mime net os path reflect
    regexp runtime slices sort strconv strings sync syscall testing text time unicode unsafe""")


def _method(source: Source, node: Node) -> Iterator[Declared]:
    words = re.findall(r"\w+", source.field(node, "receiver").partition("[")[0])
    yield Declared(source.field(node, "name"), words[-1] if words else "")


def _values(source: Source, node: Node) -> Iterator[Declared]:
    for name in node.children_by_field_name("name"):
        yield Declared(source.text(name))


def _package(source: Source, path: str) -> str:
    clause = next((n for n in source.root.named_children if n.type == "package_clause"), None)
    name = source.text(clause).removeprefix("package").strip()
    # Every command is `main`, so its folder tells it from the others.
    return module_name(PurePath(path).parent.name) or name if name in ("", "main") else name


def _bindings(source: Source, node: Node) -> Iterator[Binding]:
    path = source.field(node, "path").strip('"`')
    package = module_name(re.sub(r"/v\d+\Z", "", path))
    local = source.field(node, "name") or package
    standard = path.partition("/")[0] in _STANDARD
    yield Binding("*" if local == "." else local, package, standard=standard)


GO = Rules(
    grammar="tree_sitter_go",
    definitions={
        "function_declaration": named,
        "method_declaration": _method,
        "method_elem": named,
        "type_alias": named,
        "const_spec": _values,
        "var_spec": _values,
    },
    types={"type_spec": named},
    groups=kinds("type_declaration const_declaration var_declaration var_spec_list interface_type"),
    internal=lambda name: not name[0].isupper(),
    module=_package,
    uses="""(import_spec) @import (type_identifier) @type (identifier) @constant
        (call_expression function: [(identifier) @call (selector_expression) @method])
        (argument_list (selector_expression) @method)
        [(selector_expression) (qualified_type)] @member""",
    bindings=_bindings,
)
