"""Stand-ins for the names and schemas that an API would refuse, so that no task is lost to them."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from callgauge.core.chat import Message, Reply, Request, Tool

_SAFE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class Aliases:
    """The table for one request. Names come back through it, never by undoing the rewrite."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._sent = _stand_ins([tool.name for tool in tools])

    def apply(self, request: Request) -> Request:
        # Searching the encoded form is far quicker than walking schemas that hold no array.
        if not self._sent and b'"array"' not in msgspec.json.encode(request.tools):
            return request
        tools = tuple(
            Tool(self._sent.get(tool.name, tool.name), tool.description, _complete(tool.parameters))
            for tool in request.tools
        )
        messages = tuple(_renamed(message, self._sent) for message in request.messages)
        return replace(request, messages=messages, tools=tools)

    def restore(self, reply: Reply) -> Reply:
        if not self._sent:
            return reply
        originals = {alias: name for name, alias in self._sent.items()}
        return replace(reply, message=_renamed(reply.message, originals))


def _stand_ins(names: list[str]) -> dict[str, str]:
    """A distinct, safe name for each name that is not safe everywhere."""
    taken, aliases = set(names), {}
    for name in dict.fromkeys(names):
        if _SAFE_NAME.fullmatch(name):
            continue
        stem = re.sub(r"[^A-Za-z0-9_-]|^(?![A-Za-z_])", "_", name)
        alias, number = stem[:64], 1
        while alias in taken:
            number += 1
            alias = f"{stem[:58]}_{number}"
        taken.add(alias)
        aliases[name] = alias
    return aliases


def _renamed(message: Message, names: dict[str, str]) -> Message:
    calls = tuple(
        replace(call, name=names.get(call.name, call.name)) for call in message.tool_calls
    )
    return replace(message, tool_calls=calls)


def _complete(schema: Any) -> Any:
    """OpenAI refuses an array without `items`. The empty schema says the same as none."""
    if type(schema) is not dict:
        return schema
    schema = dict(schema)
    if schema.get("type") == "array" or "items" in schema:
        schema["items"] = _complete(schema.get("items", {}))
    if type(properties := schema.get("properties")) is dict:
        schema["properties"] = {name: _complete(one) for name, one in properties.items()}
    for keyword in ("anyOf", "oneOf", "allOf"):
        if type(options := schema.get(keyword)) is list:
            schema[keyword] = [_complete(one) for one in options]
    return schema
