"""A call in JavaScript syntax with named arguments, read by BFCL's rules. Values stay text."""

import tree_sitter_javascript
from tree_sitter import Language, Node

from callgauge.calls import trees
from callgauge.calls.call import Call, unquoted
from callgauge.calls.trees import source

_GRAMMAR = Language(tree_sitter_javascript.language())


def read(text: str) -> list[Call]:
    """The first statement that is itself a call, if there is one. Later ones are ignored."""
    for statement in trees.parse(text, _GRAMMAR, "JavaScript").children:
        for node in statement.children if statement.type == "expression_statement" else ():
            if node.type == "call_expression":
                name, arguments = node.children[:2]
                nameless = ("identifier", "true")
                return [Call(source(name), trees.arguments(arguments, _value, nameless))]
    return []


def _value(node: Node) -> str:
    return unquoted(source(node))
