"""Running a model's calls through a table of methods.

Upstream writes each call as Python source and evaluates that, which shows in what the tools get and
in the errors that the model sees. So a call is written the same way here. It is then only parsed:
literals are read, and a name is looked up in the table.
"""

import ast
import copy
import json
import re
import warnings
from collections.abc import Callable, Mapping
from types import CoroutineType
from typing import Any

from callgauge.calls import Call, Unreadable
from callgauge.core.chat import Mode
from callgauge.core.errors import CallgaugeError

Methods = Mapping[str, Callable[..., Any]]

_BANNED = ("kill", "exit", "quit", "remove", "unlink", "popen", "Popen", "run")
_GAP_BEFORE_BRACKET = re.compile(r"\b([a-zA-Z_]\w*+)\s++(?=\()")


def source(call: Call, mode: Mode) -> str:
    """A call as upstream writes it. Raises `Unreadable`."""
    if mode == "fc":
        return f"{call.name}({','.join(f'{k}={v!r}' for k, v in call.arguments.items())})"
    return f"{call.name}({', '.join(f'{k}={_write(v)}' for k, v in call.arguments.items())})"


def _write(value: Any) -> str:
    if not isinstance(value, dict):
        return repr(value)
    if not value:
        raise Unreadable("the official decoder takes no empty dict as an argument")
    if all(isinstance(inner, dict) for inner in value.values()):  # As a nested call is read.
        return source(Call(*next(iter(value.items()))), "prompt")
    return "{" + ", ".join(f"'{key}': {_write(inner)}" for key, inner in value.items()) + "}"


class Toolbox:
    def __init__(self, methods: Methods, owner: str = "") -> None:
        """`owner` is upstream's class, if the methods stand in for it. Errors then name that."""
        self._methods = methods
        self._owner = owner

    async def run(self, text: str) -> str:
        """The result as the model sees it. Only a failure of the harness itself is raised."""
        try:
            result = _show(await self._value(_parse(text)))
        except CallgaugeError:
            raise
        except Exception as error:
            result = f"Error during execution: {error}"
        # Half a character can be neither stored nor sent.
        return result if result.isascii() else result.encode(errors="replace").decode()

    async def _value(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Call(ast.Name(name), positional, keywords) if name in self._methods:
                values = [await self._argument(one) for one in positional]
                named = {str(word.arg): await self._argument(word.value) for word in keywords}
                return await self._call(name, values, named)
            case ast.Dict(keys, items):
                pairs = zip(keys, items, strict=True)
                return {await self._value(key): await self._argument(item) for key, item in pairs}
        return _literal(node)

    async def _argument(self, node: ast.expr) -> Any:
        value = await self._value(node)
        # What a nested call returns may be a simulator's constant, which all episodes share.
        return copy.deepcopy(value) if isinstance(node, ast.Call) else value

    async def _call(self, name: str, values: list[Any], named: dict[str, Any]) -> Any:
        method = self._methods[name]
        try:
            result = method(*values, **named)
        except TypeError as error:
            if not self._owner:
                raise
            message = str(error).replace(f"{method.__qualname__}(", f"{self._owner}.{name}(")
            raise TypeError(message) from None
        return await result if isinstance(result, CoroutineType) else result


def _parse(text: str) -> ast.expr:
    if " (" in text or not text.isprintable():
        text = _GAP_BEFORE_BRACKET.sub(r"\1", text)  # Also inside strings.
    if (name := text.partition("(")[0].split(".")[:2][-1]) in _BANNED:
        raise ValueError(f"Function call {name} is not allowed.")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text.lstrip(" \t"), "<string>", "eval").body


def _literal(node: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(node or "")
    except ValueError:
        names = [one for one in ast.walk(node or ast.Pass()) if isinstance(one, ast.Name)]
    if not names:
        raise ValueError("only literal values can be passed")
    raise NameError(f"name {min(names, key=lambda name: name.col_offset).id!r} is not defined")


def _show(result: Any) -> str:
    if type(result) is dict:
        try:
            return json.dumps(result)
        except (TypeError, ValueError):
            pass
    return str(result)
