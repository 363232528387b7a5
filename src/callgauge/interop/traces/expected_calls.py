"""Whether a recorded call can be an expectation, which must pass `callgauge check`."""

import functools
import re
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.calls import native
from callgauge.core.chat import ToolCall
from callgauge.core.jsontext import Json
from callgauge.core.text import code
from callgauge.usersuites.reader.fields import Flaw
from callgauge.usersuites.reader.values import Values
from callgauge.usersuites.schema_check import SchemaCheck
from callgauge.usersuites.shapes import Shape
from callgauge.usersuites.tasks import Toolset

_MAX_DEPTH = 48
"""A suite file allows a little more, and nests the arguments itself."""
_SUSPECT = re.compile(r'"\$|\\u0024|\\u[dD][89a-fA-F]|null|NaN|Infinity|\d{20}|\d[eE]')
_SIMPLE = frozenset(
    {"type", "properties", "required", "items", "additionalProperties", "$schema", "$defs"}
    | {"title", "description", "default", "examples", "format"}
)

_encode = msgspec.json.Encoder(order="sorted").encode


class Made(Struct, frozen=True):
    """A recorded call, as a suite file expects it."""

    name: str
    arguments: Json
    result: str | None
    key: bytes
    """Equal for equal calls."""


class ExpectedCalls:
    """The full validator is slow, so it only sees what names and types do not settle."""

    def __init__(self) -> None:
        self._complaint = SchemaCheck().complaint
        self._about_scalar = functools.lru_cache(100_000, typed=True)(self._complaint)
        self._thorough, self._quick = Values(self._complaint), Values(self._screened)

    def made(self, call: ToolCall, result: str | None, offered: Toolset) -> Made:
        """Raises `Flaw` or `Unreadable`."""
        if call.name not in offered.shapes:
            raise Flaw(f"It calls {code(call.name)}, which was not offered.")
        arguments = written = native.read([call])[0].arguments
        text, values = call.arguments, self._quick
        try:
            if _SUSPECT.search(text) or text.count("{") + text.count("[") > _MAX_DEPTH:
                written = {"$literal": arguments} if _needs_quoting(arguments) else arguments
                values = self._thorough
            values.read(written, shape := offered.shapes[call.name])
            if written is not arguments and (complaint := self._complaint(arguments, shape)):
                raise Flaw(f"It does not fit the tool's schema: {complaint}.")
        except Flaw as flaw:
            raise Flaw(f"A call to {code(call.name)} is wrong. {flaw}") from None
        return Made(call.name, written, result, _encode((call.name, arguments)))

    def _screened(self, value: Any, shape: Shape) -> str | None:
        schema = shape.schema
        is_closed = schema.get("additionalProperties") is False and not shape.names
        if schema.keys() <= _SIMPLE and not is_closed and type(schema.get("items", {})) is dict:
            return None
        check = self._complaint if isinstance(value, dict | list) else self._about_scalar
        return check(value, shape)


def as_recorded(call: ToolCall) -> Json:
    """Its arguments, as plain data that a file can hold. Raises `Flaw` or `Unreadable`."""
    _needs_quoting(arguments := native.read([call])[0].arguments)
    return arguments


def _needs_quoting(value: Any, depth: int = 0) -> bool:
    """Whether it would be read as a matcher. Raises `Flaw` if no file can hold it."""
    if depth > _MAX_DEPTH:
        raise Flaw("It is nested too deeply.")
    if isinstance(value, dict):
        inner = [_needs_quoting(one, depth + 1) for pair in value.items() for one in pair]
        return any(inner) or any(key.startswith("$") for key in value)
    if isinstance(value, list):
        return sum(_needs_quoting(one, depth + 1) for one in value) > 0
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise Flaw("It holds half a character.")
    if isinstance(value, int | float) and not abs(value) < 1e300:
        raise Flaw("It holds a number that is too large, or none.")
    return False
