"""Oddities of a reply, noted so that a weak model can be told from a misconfigured server."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from callgauge.calls.syntaxes import left_in_text
from callgauge.core import jsontext
from callgauge.core.chat import Message, Reply, Request, Tool, ToolCall, call_id
from callgauge.core.jsontext import Json, dig
from callgauge.models.outcomes import finish_means

_IN_TEXT = {"whole": "call_in_text", "broken": "call_broken"}
_MARKUP = re.compile(r"<\|\w+\|>|</?(parameter|function|tool_call|arg_key|arg_value)[>=]")
_DRESSING = re.compile(r"^\s+|^functions\.|(commentary|analysis|json|:\d+|\s)+$")
_FEW_TOKENS = 8
_TAIL = 32


def annotate(reply: Reply, request: Request, expects_ids: bool) -> Reply:
    """The reply with its notes, and with an id of its own for each call."""
    if reply.failure:
        return reply
    message = reply.message
    notes = [*reply.notes, *_oddities(reply, request)]
    if finish_means(reply.finish) != "stop" and _ends_in_a_loop(message):
        notes = [note for note in notes if note != "truncated"] + ["repetition"]
    calls = tuple(_with_ids(message.tool_calls, request))
    if calls != message.tool_calls:
        message = replace(message, tool_calls=calls)
        notes += ["ids_replaced"] if expects_ids else []
    return replace(reply, message=message, notes=tuple(dict.fromkeys(notes)))


def _with_ids(calls: tuple[ToolCall, ...], request: Request) -> Iterator[ToolCall]:
    """The server's ids stay wherever they can: some models expect their own pattern back."""
    seen = {""}
    for position, call in enumerate(calls):
        yield replace(call, id=call_id(request, position)) if call.id in seen else call
        seen.add(call.id)


def _oddities(reply: Reply, request: Request) -> Iterator[str]:
    message = reply.message
    for call in message.tool_calls:
        if note := _call_note(call, request.tools):
            yield note
    if message.tool_calls:
        return
    # A model may think of a call and then decline, so reasoning counts only if nothing follows.
    if found := left_in_text(message.content.strip() or message.reasoning, request.tools):
        yield _IN_TEXT[found]
    elif request.tools and reply.finish in ("tool_calls", "tool_use"):
        yield "parser_damage"
    if not message.content.strip() and not _had_nothing_to_add(reply, request):
        yield "empty"


def _had_nothing_to_add(reply: Reply, request: Request) -> bool:
    """Good models end a turn without a word once their calls are done. No output was lost."""
    has_spoken = any(message.role == "assistant" for message in request.messages)
    unseen = (reply.usage.output or 0) - (reply.usage.reasoning or 0)
    return has_spoken and unseen <= _FEW_TOKENS and "truncated" not in reply.notes


def _call_note(call: ToolCall, tools: tuple[Tool, ...]) -> str | None:
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if not tool and _is_damaged_name(call.name, tools):
        return "parser_damage"
    if not call.arguments:
        return "arguments_empty"
    try:
        arguments = jsontext.decode(call.arguments)
    except (ValueError, RecursionError):
        return "parser_damage" if _MARKUP.search(call.arguments) else "arguments_invalid"
    if not isinstance(arguments, dict):
        return "arguments_not_object"
    schema = tool.parameters if tool else {}
    is_damaged = any(_is_damaged(name, value, schema) for name, value in arguments.items())
    return "parser_damage" if is_damaged else None


def _is_damaged_name(name: str, tools: tuple[Tool, ...]) -> bool:
    """With a piece of the call's syntax left on it, as in `find<|channel|>commentary`."""
    bare = _DRESSING.sub("", name[:200])
    return bool(_MARKUP.search(name)) or any(tool.name == bare for tool in tools)


def _is_damaged(name: str, value: Any, schema: Json) -> bool:
    """A parser of untyped syntax leaves JSON as text when it cannot follow the tool's schema."""
    if type(value) is not str:
        return False
    if "<" in value and _MARKUP.search(value):
        return True
    kind = {"{": "object", "[": "array"}.get(value.lstrip()[:1])
    types = set(_types(dig(schema, "properties", name), schema)) if kind else set()
    if kind not in types or "string" in types:
        return False
    try:
        return jsontext.decode(value) is not None
    except (ValueError, RecursionError):
        return False


def _types(node: Any, root: Json, depth: int = 0) -> Iterator[str]:
    if type(node) is not dict or depth > 4:
        return
    named = node.get("type", "object" if "properties" in node else None)
    yield from map(str, named if type(named) is list else [named])
    inner = [dig(root, *str(node.get("$ref")).split("/")[1:])] if "$ref" in node else []
    for keyword in ("anyOf", "oneOf", "allOf"):
        inner += node[keyword] if type(node.get(keyword)) is list else []
    for one in inner:
        yield from _types(one, root, depth + 1)


def _ends_in_a_loop(message: Message) -> bool:
    """Whether its last 100 characters or more are one piece, three times or more."""
    calls = "".join(call.name + call.arguments for call in message.tool_calls)
    text = calls or message.content or message.reasoning
    end = len(text) - 1
    for _ in range(50):  # The last words may also occur within the piece.
        if (found := text.rfind(text[-_TAIL:], 0, end)) < 0:
            return False
        period, end = len(text) - _TAIL - found, found + _TAIL - 1
        span = max(3 * period, 100)
        if span <= len(text) and text[-span:-period] == text[period - span :]:
            return True
    return False
