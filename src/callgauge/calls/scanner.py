"""A place in a reply, and the shapes that the calls of open-weights models take from there on.

The syntaxes in `syntaxes.py` differ in their tokens, and share these few shapes.
"""

import ast
import functools
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from callgauge.calls import python
from callgauge.calls.call import MAX_DEPTH, Call, TooLarge, Unreadable, too_deep
from callgauge.core.chat import Tool
from callgauge.core.jsontext import dig
from callgauge.core.text import brief, code

NAME = r"(?P<name>[\w.-]++)"

_JSON = json.JSONDecoder()
_JSON_WORDS = {"true": True, "false": False, "null": None}
_PYTHON_TOKEN = r"""[\[\]]|('{3}|"{3}|'|")(?:\\.|(?!\1)[^\\])*+\1?"""
_TEXT_TYPES = {"string", "str", "char", "any"}


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


class Scanner:
    def __init__(self, text: str, position: int, tools: Sequence[Tool]) -> None:
        self.text, self.position, self.tools = text, position, tools

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past white space and the pattern, if that is what comes next."""
        if found := compiled(rf"\s*+(?:{pattern})").match(self.text, self.position):
            self.position = found.end()
        return found

    def expect(self, pattern: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        rest = self.text[self.position : self.position + 40]
        raise Unreadable(f"a call goes wrong at {brief(rest)}" if rest else "a call is cut short")

    def until(self, pattern: str) -> str:
        """The text of a value, up to the pattern that ends it."""
        start, end = self.position, compiled(pattern).search(self.text, self.position)
        if not end:
            raise Unreadable("a value has no end")
        self.position = end.end()
        return self.text[start : end.start()]

    def json(self) -> Any:
        self.take("")
        try:
            value, self.position = _JSON.raw_decode(self.text, self.position)
        except ValueError:
            raise Unreadable("a call is not valid JSON") from None
        return value


Shape = Callable[[Scanner], list[Call]]
"""Reads calls and moves past them, or raises `Unreadable`."""


def objects(scanner: Scanner) -> list[Call]:
    """`{"name", "arguments"}`: a JSON list of them, or one after another."""
    items = scanner.json()
    if not isinstance(items, list):
        items = [items]
        while scanner.take(r"[;,]?\s*+(?=\{)"):
            items.append(scanner.json())
    return [_object(item) for item in items]


def _object(item: Any) -> Call:
    name, arguments = dig(item, "name"), dig(item, "arguments")
    if arguments is None:
        arguments = dig(item, "parameters")
    if not (name and isinstance(name, str) and isinstance(arguments, dict)):
        raise Unreadable("a call lacks a name, or an object of arguments")
    return Call(name, arguments)


def named(head: str, otherwise: Shape | None = None) -> Shape:
    """A `head` that holds the name, and then the arguments as a JSON object."""

    def read(scanner: Scanner) -> list[Call]:
        found = scanner.take(head)
        if not found and otherwise:
            return otherwise(scanner)
        name = (found or scanner.expect(head))["name"]
        return [_object({"name": name, "arguments": scanner.json()})]

    return read


def elements(head: str, key: str, end: str, padding: str = "") -> Shape:
    """A `head` that holds the name, and then each argument as plain text between `key` and `end`.

    The tool's schema says which of them are strings, unless `key` does in a group named `string`.
    """

    def read(scanner: Scanner) -> list[Call]:
        name, arguments = scanner.expect(head)["name"], {}
        schema = next((tool.parameters for tool in scanner.tools if tool.name == name), None)
        while found := scanner.take(key):
            text = scanner.until(end).removeprefix(padding).removesuffix(padding)
            if compiled(key).search(text):
                raise Unreadable(f"the value of {code(found['key'])} has no end")
            if said := found.groupdict().get("string"):
                value = text if said == "true" else _spelt_value(text)
            else:
                value = _typed(text, dig(schema, "properties", found["key"]))
            arguments[found["key"]] = value
        return [Call(name, arguments)]

    return read


def _typed(text: str, schema: Any) -> Any:
    types = _types(schema) if isinstance(schema, dict) else {"string"}
    if not types & _TEXT_TYPES:
        return _spelt_value(text)
    if types <= _TEXT_TYPES:
        return text
    if types <= _TEXT_TYPES | {"null"}:
        return None if text in ("null", "None") else text
    return _spelt_value(text)


def _types(schema: dict[str, Any]) -> set[str]:
    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    options = [schema, *listed(schema.get("anyOf")), *listed(schema.get("oneOf"))]
    names = [name for option in options for name in listed(dig(option, "type"))]
    if any(isinstance(choice, str) for choice in listed(schema.get("enum"))):
        names.append("string")
    return {name.lower() for name in names if isinstance(name, str)}


def _spelt_value(text: str) -> Any:
    """Templates write values as JSON or as Python prints them. Other text stays what it is."""
    try:
        return json.loads(text)
    except ValueError:
        pass
    try:
        return _literal(python.parse(text.strip()))
    except TooLarge:
        raise
    except Unreadable:
        return text


def pythonic(scanner: Scanner) -> list[Call]:
    """`[name(key=value)]`, with literals only: none of BFCL's odd rules for prompts applies."""
    start, depth = scanner.expect(r"(?=\[)").end(), 0
    for token in compiled(_PYTHON_TOKEN).finditer(scanner.text, start):
        depth += (token[0] == "[") - (token[0] == "]")
        if not depth:
            scanner.position = token.end()
            break
    body = python.parse(scanner.text[start : scanner.position])
    if not isinstance(body, ast.List):
        raise Unreadable("it is not a list of calls")
    return [_python_call(node) for node in body.elts]


def _python_call(node: ast.expr) -> Call:
    if isinstance(node, ast.Call) and not node.args and all(word.arg for word in node.keywords):
        name = ast.unparse(node.func) if isinstance(node.func, ast.Name | ast.Attribute) else ""
        if compiled(NAME).fullmatch(name):
            return Call(name, {word.arg: _literal(word.value) for word in node.keywords})
    raise Unreadable("it holds something other than calls with named arguments")


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(int() | float() as number)):
            return -number if isinstance(sign, ast.USub) else number
        case ast.Name(word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
        case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
            return {_literal(key): _literal(value) for key, value in zip(keys, values, strict=True)}
    raise Unreadable("a value is not a plain literal")


def braces(quote: str) -> Shape:
    """Gemma's `call:name{key:value}`, in which a token of its own stands around each string."""
    mark = re.escape(quote)

    def key(scanner: Scanner) -> str:
        word = scanner.until(mark) if scanner.take(mark) else scanner.expect(r"[^:,{}<]++")[0]
        scanner.expect(":")
        return word.strip()

    def value(scanner: Scanner, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise too_deep()
        if scanner.take(mark):
            return scanner.until(mark)
        if scanner.take(r"\["):
            return _items(scanner, r"\]", lambda: value(scanner, depth + 1))
        if scanner.take(r"\{"):
            return dict(_items(scanner, r"\}", lambda: (key(scanner), value(scanner, depth + 1))))
        return None if scanner.take("None") else scanner.json()

    def read(scanner: Scanner) -> list[Call]:
        return [Call(scanner.expect(rf"call:{NAME}(?=\{{)")["name"], value(scanner, 0))]

    return read


def _items(scanner: Scanner, closing: str, item: Callable[[], Any]) -> list[Any]:
    found: list[Any] = []
    while not scanner.take(closing):
        if found:
            scanner.expect(",")
        found.append(item())
    return found
