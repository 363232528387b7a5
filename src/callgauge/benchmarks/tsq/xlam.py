"""A row of xLAM in its source format."""

import ast
import functools
from typing import Any

from callgauge.benchmarks.tsq import tasks
from callgauge.benchmarks.tsq.tasks import JSON_TYPES, Problem, nested
from callgauge.calls import Call, Unreadable, python
from callgauge.core.chat import Message, Tool
from callgauge.core.jsontext import Json

REPOSITORY = "Salesforce/xlam-function-calling-60k"
FILE = "xlam_function_calling_60k.json"


def read(row: Json) -> Problem:
    tools = tasks.distinct(map(_tool, nested(row["tools"])))
    reference = [Call(call["name"], call["arguments"]) for call in nested(row["answers"])]
    defaults = {tool.name: tasks.defaults(tool.parameters["properties"]) for tool in tools}
    return Problem((Message("user", row["query"]),), tools, reference, defaults=defaults)


def _tool(entry: Json) -> Tool:
    properties, required = {}, []
    for name, old in entry["parameters"].items():
        schema, is_optional = annotation(old.get("type", ""))
        properties[name] = {"description": old.get("description", "")} | schema
        if "default" not in old and not is_optional:
            required.append(name)
        elif _is_plausible(old.get("default"), schema):
            properties[name]["default"] = old["default"]
    parameters = {"type": "object", "properties": properties, "required": required}
    return Tool(entry["name"], entry.get("description", ""), parameters)


def _is_plausible(default: Any, schema: Json) -> bool:
    """Many defaults are of another type than their parameter, such as "" for an integer."""
    kind = JSON_TYPES.get(type(default).__name__)
    wanted = schema.get("type")
    return kind is not None and (kind == wanted or (kind, wanted) == ("integer", "number"))


@functools.cache
def annotation(text: str) -> tuple[Json, bool]:
    """The schema of a type such as `List[int], optional`, and whether it may be left out."""
    is_optional = any(word in text.lower() for word in ("optional", "default"))
    for cut in (text, text.partition(",")[0]):
        try:
            node = python.parse(cut.strip())
        except Unreadable:
            continue
        first = node.elts[0] if isinstance(node, ast.Tuple) and node.elts else node
        return _schema(first), is_optional
    return {"type": "string"}, is_optional


def _schema(node: ast.expr) -> Json:
    base, inner = node, []
    if isinstance(node, ast.Subscript):
        base = node.value
        inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    name = ast.unparse(base).lower()
    members = [_schema(one) for one in inner if not isinstance(one, ast.Constant)]
    if name in ("optional", "union"):
        return _either(members)
    if name == "any":
        return {}
    kind = JSON_TYPES.get(name, "string")  # A callable, for one, is passed as its source.
    return {"type": kind, "items": _either(members)} if kind == "array" else {"type": kind}


def _either(schemas: list[Json]) -> Json:
    kinds = [one for position, one in enumerate(schemas) if one not in schemas[:position]]
    if len(kinds) == 2 and {one.get("type") for one in kinds} == {"integer", "number"}:
        return {"type": "number"}
    return {"anyOf": kinds} if kinds[1:] else kinds[0] if kinds else {}
