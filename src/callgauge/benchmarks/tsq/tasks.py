"""A fixed conversation that wants one reply, whichever data set it came from."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from callgauge.calls import Call
from callgauge.core.chat import Message, Tool
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task, content_hash
from callgauge.core.text import shorten

Row = TypeVar("Row")

_TYPES = {
    "string": ("str",),
    "integer": ("int",),
    "number": ("float", "decimal"),
    "boolean": ("bool",),
    "object": ("dict",),
    "array": ("list", "tuple", "set"),
}
JSON_TYPES = {alias: name for name, aliases in _TYPES.items() for alias in (name, *aliases)}


class Problem(Struct, frozen=True):
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...]
    reference: list[Call] | None
    """The calls of a good reply, if the data set says. Empty means no call."""
    is_stepwise: bool = False
    """Whether the reference takes several replies, so that some of its calls are enough."""
    defaults: dict[str, Json] = {}
    """By tool and parameter. The offered schemas may have lost them."""


class Loaded(Struct, frozen=True):
    tasks: list[Task[bytes]]
    """Encoded problems. Decoded, xLAM's would take ten times the memory."""
    unreadable: dict[str, str]
    """The rows that were left out, and why."""
    idle: int
    """How many tasks want no call."""


def load(rows: Iterable[tuple[str, Row]], read: Callable[[Row], Problem]) -> Loaded:
    tasks, unreadable, idle = [], {}, 0
    for name, row in rows:
        try:
            data = msgspec.json.encode(read(row))
            problem = decode(data)  # Which checks the types.
            _check(problem)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            unreadable[name] = shorten(cause, 100)
            continue
        tasks.append(Task(name, data, content_hash(data), cluster=name))
        idle += problem.reference == []
    return Loaded(tasks, unreadable, idle)


def decode(data: bytes) -> Problem:
    return msgspec.json.decode(data, type=Problem)


def _check(problem: Problem) -> None:
    if not problem.messages or problem.messages[-1].role != "user":
        raise ValueError("it does not end with a user's message")
    offered = {tool.name for tool in problem.tools}
    for call in problem.reference or ():
        if call.name not in offered:
            raise ValueError(f"its reference calls {call.name}, which is not offered")


def distinct(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    """Of tools with one name, the first."""
    by_name: dict[str, Tool] = {}
    for tool in tools:
        by_name.setdefault(tool.name, tool)
    return tuple(by_name.values())


def defaults(properties: Json) -> Json:
    return {name: one["default"] for name, one in properties.items() if "default" in one}


def nested(value: Any) -> Any:
    """A field that may hold its value as JSON text."""
    return msgspec.json.decode(value) if isinstance(value, str | bytes) else value
