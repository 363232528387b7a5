"""Oddities of a reply, noted so that a weak model can be told from a misconfigured server."""

from collections.abc import Iterator

from msgspec.structs import replace

from callgauge.core import jsontext
from callgauge.core.chat import Message, Reply, Request, ToolCall, call_id


def annotate(reply: Reply, request: Request, expects_ids: bool) -> Reply:
    """The reply with its notes, and with an id of its own for each call."""
    if reply.failure:
        return reply
    message = reply.message
    notes = [*reply.notes, *_oddities(message, request)]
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


def _oddities(message: Message, request: Request) -> Iterator[str]:
    for call in message.tool_calls:
        if note := _argument_note(call.arguments):
            yield note
    if message.tool_calls:
        return
    text = message.content + message.reasoning
    if request.tools and ("<tool_call>" in text or "<function=" in text):
        yield "call_in_text"
    if not message.content.strip():
        yield "empty"


def _argument_note(text: str) -> str | None:
    if not text:
        return "arguments_empty"
    try:
        return None if isinstance(jsontext.decode(text), dict) else "arguments_not_object"
    except (ValueError, RecursionError):
        return "arguments_invalid"
