"""Calls for a model whose template has no tools: a short prompt, and decoding held to the schemas.

The grammar fixes only the form. The model still chooses the tool, how many calls to make, and
whether to answer in text instead.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from callgauge.core.chat import Message, Model, Reply, Request, Tool, ToolCall, call_id
from callgauge.core.jsontext import Json

MAX_CALLS = 16
MAX_TOKENS = 512
"""Small models can repeat themselves for ever. The suite's and the user's settings come first."""

_PROMPT = """You can call these tools:
{tools}

Reply in JSON. For one call: {{"name": "...", "arguments": {{...}}}}. \
For several calls: a list of them. If no tool fits: a string that says so."""

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_ONE_LINE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class ToolsByGrammar:
    def __init__(self, model: Model) -> None:
        self._model = model

    async def complete(self, request: Request) -> Reply:
        sampling: Json = {"max_tokens": MAX_TOKENS, **request.sampling}
        if not request.tools:
            if request.form:
                sampling["grammar"] = held_to(request.form)
            return await self._model.complete(replace(request, sampling=sampling))
        sampling["grammar"] = _grammar(request.tools)
        reply = await self._model.complete(Request(tuple(_messages(request)), (), sampling))
        return reply if reply.failure else replace(reply, message=_read(reply.message, request))


def _messages(request: Request) -> Iterator[Message]:
    """The conversation without the roles and fields that a plain chat template lacks."""
    tools = "\n".join(_dump(tool.document()) for tool in request.tools)
    prompt, messages = _PROMPT.format(tools=tools), request.messages
    if messages and messages[0].role == "system":
        prompt, messages = f"{messages[0].content}\n\n{prompt}", messages[1:]
    yield Message("system", prompt)
    for message in messages:
        if message.role == "tool":
            yield Message("user", f"Tool result: {message.content}")
        elif message.role == "assistant":
            yield Message("assistant", _write(message))
        else:
            yield message


def _write(message: Message) -> str:
    calls = [f'{{"name": {_dump(c.name)}, "arguments": {c.arguments}}}' for c in message.tool_calls]
    if len(calls) > 1:
        return f"[{', '.join(calls)}]"
    return calls[0] if calls else _dump(message.content)


def _read(message: Message, request: Request) -> Message:
    text = message.content
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        # Cut off by the output limit. A broken call stays a call, so that it is not an abstention.
        if text.startswith('"'):
            return Message("assistant", text[1:])
        name = re.search(r'"name": "([^"]*)"', text)
        broken = ToolCall(name[1] if name else "", text, call_id(request, 0))
        return Message("assistant", tool_calls=(broken,))
    if isinstance(value, str):
        return Message("assistant", value.encode(errors="replace").decode())
    calls = (
        ToolCall(call["name"], json.dumps(call["arguments"]), call_id(request, position))
        for position, call in enumerate(value if isinstance(value, list) else [value])
    )
    return Message("assistant", tool_calls=tuple(calls))


def _grammar(tools: tuple[Tool, ...]) -> str:
    call = {"anyOf": [_call_schema(tool) for tool in tools]}
    several = {"type": "array", "items": call, "minItems": 1, "maxItems": MAX_CALLS}
    return held_to({"anyOf": [call, several, {"type": "string"}]})


def held_to(schema: Json) -> str:
    return f"%llguidance {{}}\nstart: %json {json.dumps(schema | {'x-guidance': _ONE_LINE})}"


def _call_schema(tool: Tool) -> Json:
    arguments = _shape({"properties": {}, **tool.parameters, "type": "object"})
    properties = {"name": {"const": tool.name}, "arguments": arguments}
    return _closed(properties, list(properties))


def _shape(schema: Any) -> Json:
    """The types in a schema. Benchmarks' schemas contradict themselves too often for more."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if kind not in _TYPES:
        return {}
    if kind == "object" and isinstance(properties := schema.get("properties"), dict):
        required = [name for name in properties if name in _list(schema.get("required"))]
        return _closed({name: _shape(one) for name, one in properties.items()}, required)
    if kind == "array":
        return {"type": kind, "items": _shape(schema.get("items"))}
    options = _list(schema.get("enum"))
    if kind == "string" and options and all(isinstance(option, str) for option in options):
        return {"enum": options}
    return {"type": kind}


def _closed(properties: Json, required: list[str]) -> Json:
    shape = {"type": "object", "properties": properties, "required": required}
    return shape | {"additionalProperties": False}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
