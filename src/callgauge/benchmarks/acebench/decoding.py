"""Finding the calls in a reply's text. ACEBench has three ways, and each raises `Unreadable`."""

import ast
import re
from typing import Any

from callgauge.calls import Call, Unreadable, python


def single_turn(text: str) -> list[Call]:
    """The first span in brackets counts, even where a bracket is inside a string."""
    depth, start = 0, None
    for bracket in re.finditer(r"[][]", text):
        if bracket[0] == "[":
            start = bracket.start() if depth == 0 else start
            depth += 1
        else:
            depth -= 1
            if depth == 0 and start is not None:
                return call_list(text[start : bracket.end()])
    raise Unreadable("it holds no list in brackets")


def dialogue_turn(text: str) -> list[Call]:
    """The whole text counts, and loses all its whitespace, inside strings too."""
    return call_list("".join(text.split()))


def call_list(text: str) -> list[Call]:
    body = python.parse(text)
    if not isinstance(body, ast.List | ast.Tuple | ast.Set):
        raise Unreadable("it is not a list of calls")
    return python.read_nodes(body.elts, bare_calls_stay_text=False)


def agent_turn(text: str) -> list[Call]:
    """Any expression that is neither a call nor a list, such as `Done`, is a batch of no calls."""
    body = python.parse(text.removeprefix(" ").strip("[]'"))
    if not isinstance(body, ast.Call | ast.List | ast.Tuple):
        return []
    calls = python.read_nodes([body] if isinstance(body, ast.Call) else body.elts)
    if not all(_is_passable(value) for call in calls for value in call.arguments.values()):
        raise Unreadable("an argument is a dict")
    return calls


def _is_passable(value: Any) -> bool:
    """The official executor takes a dict for a nested call, so it needs the shape of one."""
    if type(value) is not dict:
        return True
    arguments = next(iter(value.values()), None)
    return type(arguments) is dict and all(map(_is_passable, arguments.values()))
