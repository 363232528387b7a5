"""Making a benchmark's loose schemas into JSON Schema that APIs accept, with the same meaning."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from callgauge.core.chat import Tool
from callgauge.core.jsontext import Json

_TYPES = {
    **{
        name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")
    },
    "str": "string",
    "int": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
    "list": "array",
    "tuple": "array",
    "dict": "object",
}
_BY_NAME = ("properties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_PLAIN_TYPE = rb'string"|integer"|number"|boolean"|object"'
_WHOLE_ARRAY = rb'array",(?:"description":"(?:[^"\\]++|\\.)*+",)?"items":'
_SUSPECTS = (
    re.compile(rb'"type":"(?!%b|%b)' % (_PLAIN_TYPE, _WHOLE_ARRAY)),
    re.compile(rb'"required":[^[]'),
)


def are_plain(tools: Sequence[Tool]) -> bool:
    """Whether `conform` has nothing to do. Searching the text is far quicker than walking it."""
    has_roots = all(tool.parameters.get("type") == "object" for tool in tools)
    text = msgspec.json.encode([tool.parameters for tool in tools])
    return has_roots and not any(suspect.search(text) for suspect in _SUSPECTS)


def conform(schema: Json) -> Json:
    return rewrite(schema, _conform_node) | {"type": "object"}


def _conform_node(node: Json) -> None:
    if type(kind := node.get("type")) is str:
        if kind.lower() in _TYPES:
            node["type"] = _TYPES[kind.lower()]
        else:
            del node["type"]
    if node.get("type") == "array":
        node.setdefault("items", {})  # OpenAI refuses an array without.
    if type(node.get("required", [])) is not list:
        del node["required"]


def rewrite(schema: Json, change: Callable[[Json], None]) -> Json:
    """A copy of the schema, with `change` made to it and to each schema within it."""

    def inner(value: Any) -> Any:
        if type(value) is list:
            return [inner(item) for item in value]
        return rewrite(value, change) if type(value) is dict else value

    node = dict(schema)
    for keyword, value in schema.items():
        if keyword in _NESTED:
            node[keyword] = inner(value)
        elif keyword in _BY_NAME and type(value) is dict:
            node[keyword] = {name: inner(one) for name, one in value.items()}
    change(node)
    return node
