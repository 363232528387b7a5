"""Calls as XML: `<functions><function name="area"><param name="width" type="integer">2</param>...`.

In the verbose form the parameters stand inside `<params>`, and a value is an attribute.
"""

import ast
import warnings
from collections.abc import Iterable
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from callgauge.calls.arithmetic import check_constant
from callgauge.calls.call import Call, Unreadable, check_length, too_deep
from callgauge.core.text import brief, code

_TYPE_NAMES = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
    type(None): "null",
    list: "array",
    tuple: "tuple",
    dict: "dict",
}


def read(text: str, verbose: bool) -> list[Call]:
    """The calls in the first `<functions>` element."""
    check_length(len(text))
    inside, closing, _ = text.partition("<functions>")[2].partition("</functions>")
    if not closing:
        raise Unreadable("it holds no <functions> element")
    try:
        # The text starts at its root, so it cannot declare entities.
        root = ElementTree.fromstring(f"<functions>{inside}</functions>")
    except (ElementTree.ParseError, ValueError) as error:
        raise Unreadable(f"it is not valid XML ({error})") from None
    return [_call(function, verbose) for function in root.findall("function")]


def write(calls: Iterable[Call], verbose: bool) -> str:
    root = Element("functions")
    for call in calls:
        function = SubElement(root, "function", name=call.name)
        holder = SubElement(function, "params") if verbose else function
        for name, value in call.arguments.items():
            parameter = SubElement(holder, "param", name=name, type=_TYPE_NAMES[type(value)])
            if verbose:
                parameter.set("value", str(value))
            else:
                parameter.text = str(value)
    return ElementTree.tostring(root, "unicode", short_empty_elements=False)


def _call(function: Element, verbose: bool) -> Call:
    if (name := function.get("name")) is None:
        raise Unreadable("a <function> has no name")
    holder = function.find("params") if verbose else None
    arguments = {}
    for parameter in (function if holder is None else holder).findall("param"):
        text = parameter.get("value", "") if verbose else (parameter.text or "").strip()
        arguments[parameter.get("name")] = _value(text, parameter.get("type", "string"))
    return Call(name, arguments)


def _value(text: str, kind: str) -> Any:
    try:
        match kind:
            case "integer":
                return int(text)
            case "float":
                return float(text)
            case "boolean":
                return text.lower() == "true"
            case "null":
                return None
            case "array" | "tuple" | "dict" | "object":
                return _literal(text)
    except Unreadable:
        raise
    except (RecursionError, MemoryError):  # The parser reports a full stack as the latter.
        raise too_deep() from None
    except (ArithmeticError, SyntaxError, TypeError, ValueError):
        raise Unreadable(f"{brief(text)} is not of type {code(kind)}") from None
    return text


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text.lstrip(" \t"), mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            check_constant(node.value)
    return ast.literal_eval(tree)
