"""A call in Java syntax with named arguments, read by BFCL's rules. Every value stays text."""

import tree_sitter_java
from tree_sitter import Language, Node

from callgauge.calls import trees
from callgauge.calls.call import Call, Unreadable
from callgauge.calls.trees import source

_GRAMMAR = Language(tree_sitter_java.language())
_QUOTED = ("string_literal", "character_literal")
_VERBATIM = (*_QUOTED, "identifier", "class_literal", "type_identifier", "method_invocation")


def read(text: str) -> list[Call]:
    """The first method invocation, if there is one. Later ones are ignored."""
    for node in trees.walk(trees.parse(text, _GRAMMAR, "Java")):
        if node.type == "method_invocation":
            parts = (node.child_by_field_name("object"), node.child_by_field_name("name"))
            name = ".".join(source(part) for part in parts if part)
            nameless = ("identifier", "class_literal")
            return [Call(name, trees.arguments(_field(node, "arguments"), _value, nameless))]
    return []


def _value(node: Node) -> str:
    return source(node)[1:-1] if node.type in _QUOTED else _compact(node)


def _compact(node: Node) -> str:
    """An expression without its spaces. An object's `{{ ... }}` initialiser is lost."""
    if node.type in _VERBATIM or not node.children:
        return source(node)
    if node.type == "array_creation_expression":
        return f"new {_compact(_field(node, 'type'))}[]{_compact(_field(node, 'value'))}"
    if node.type == "object_creation_expression":
        children = _field(node, "arguments").children
        inside = ", ".join(_compact(child) for child in children if child.type not in ",()")
        return f"new {_compact(_field(node, 'type'))}({inside})"
    return "".join(map(_compact, node.children))


def _field(node: Node, name: str) -> Node:
    if (child := node.child_by_field_name(name)) is None:
        raise Unreadable(f"an {node.type.replace('_', ' ')} has no {name}")
    return child
