"""Messages and tools, from each of the forms in which they are recorded.

What has the wrong shape raises one of `MISSHAPEN`, and the caller says where it stands.
"""

import functools
from collections.abc import Hashable
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.core import jsontext
from callgauge.core.chat import Message, Tool, ToolCall
from callgauge.core.jsontext import Json
from callgauge.core.text import brief
from callgauge.models.wire.api import argument_text
from callgauge.usersuites.reader import tools as vendors
from callgauge.usersuites.reader.fields import Flaw

MISSHAPEN = (Flaw, ValueError, LookupError, TypeError, AttributeError, RecursionError)
UNSEEN = "[an attachment]"
"""Stands for an image, a sound or a file, which a suite cannot hold."""

_ROLES: dict[str, Any] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_TEXT = ("text", "input_text", "output_text", "refusal")
_THOUGHT = ("reasoning", "thinking", "redacted_thinking")
_CUT = frozenset(
    {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "error"}
    | {"content_filter", "content_filtered", "refusal", "guardrail_intervened", "safety"}
    | {"recitation", "blocklist", "prohibited_content", "spii", "malformed_function_call"}
)


class Exchange(Struct, frozen=True):
    """One request to a model."""

    messages: list[Message]
    """With the reply last, if there was one."""
    tools: tuple[Tool, ...] = ()
    model: str = ""
    has_failed: bool = False
    time: int = 0
    is_cut: bool = False
    """Whether a limit or a filter ended the reply."""
    is_forced: bool = False
    """Whether the request left the model no choice of tool."""
    is_incomplete: bool = False
    """Whether the recorder dropped some of it."""


def forces_choice(request: Any) -> bool:
    """To demand just some call is how frameworks ask for an answer too, so that leaves a choice."""
    choice = jsontext.dig(request, "tool_choice") or jsontext.dig(request, "function_call")
    is_named = jsontext.dig(choice, "name") or jsontext.dig(choice, "function", "name")
    return bool(is_named) or "none" in (choice, jsontext.dig(choice, "type"))


def says_cut(reason: Any) -> bool:
    """From any API's word for why a reply ended."""
    return isinstance(reason, str) and reason.lower() in _CUT


def is_blank(message: Message) -> bool:
    return message.role == "assistant" and not (message.tool_calls or message.content.strip())


def nested(value: Any) -> Any:
    """A field that may hold its value as JSON text."""
    return jsontext.decode(value) if isinstance(value, str) else value


def read_message(value: Json, role: str = "") -> list[Message]:
    """One of Chat Completions, or one with parts. Each result among those is a message itself."""
    if (role := value.get("role") or role) not in _ROLES:
        raise ValueError(f"a message has the role {brief(role)}")
    answers, content = (
        str(value.get("tool_call_id") or ""),
        value.get("parts") or value.get("content"),
    )
    written = value.get("tool_calls") or filter(None, [value.get("function_call")])
    calls = tuple(map(_call, written))
    if isinstance(content, list) and (_ROLES[role] != "tool" or _are_parts(content)):
        return _from_parts(Message(_ROLES[role], "", calls, answers), content)
    return [Message(_ROLES[role], argument_text(content), calls, answers)]


def _from_parts(frame: Message, parts: list[Any]) -> list[Message]:
    texts, calls, results = [], [], []
    for part in parts:
        part = {"text": part} if isinstance(part, str) else part
        match part.get("type", "text"):
            case "tool_call" | "tool_use":
                calls.append(_call(part))
            case "tool_call_response" | "tool_result":
                results.append(_result(part))
            case kind if kind in _TEXT:
                texts.append(part.get("text") or part.get("content") or part.get("refusal") or "")
            case kind if kind not in _THOUGHT:
                texts.append(UNSEEN)
    if results and not texts:
        return results
    # Some instrumentations record a call both as a call and as a part.
    made = frame.tool_calls or tuple(calls)
    return [*results, Message(frame.role, "\n".join(texts), made, frame.tool_call_id)]


def _are_parts(value: Any) -> bool:
    """A tool's result may be a list of its own."""
    kinds = (*_TEXT, "tool_call_response", "tool_result")
    return isinstance(value, list) and any(jsontext.dig(one, "type") in kinds for one in value)


def _result(part: Json) -> Message:
    value: Any = next((part[key] for key in ("response", "result", "content") if key in part), "")
    if _are_parts(value):
        value = "\n".join(one.get("text") or one.get("content") or UNSEEN for one in value)
    answers = part.get("id") or part.get("tool_use_id") or ""
    return Message("tool", argument_text(value), tool_call_id=str(answers))


def _call(value: Json) -> ToolCall:
    function = value.get("function") or value
    if not isinstance(name := function["name"], str):
        raise ValueError(f"a call has the name {brief(name)}")
    arguments = argument_text(function.get("arguments", function.get("input")))
    return ToolCall(name, arguments or "{}", str(value.get("id") or ""))


def read_tools(values: Any) -> tuple[Tool, ...]:
    """Without a vendor's built-in tools, which have no name."""
    return _tools(msgspec.json.encode(values))


@functools.lru_cache(256)
def _tools(text: bytes) -> tuple[Tool, ...]:
    """Every request repeats them."""
    listed = [nested(one) for one in nested(msgspec.json.decode(text)) or ()]
    return tuple(tool for tool in vendors.read_tools(listed, _recorded) if tool.name.strip())


def _recorded(tool: Json, keys: list[str]) -> Tool:
    """A program wrote it, so it is not searched for mistakes."""
    if not isinstance(schema := nested(tool[keys[0]]) if keys else {}, dict):
        raise ValueError(f"a tool has the parameters {brief(schema)}")
    return Tool(str(tool.get("name") or ""), str(tool.get("description") or ""), schema)


def canonical(arguments: str) -> Hashable:
    """Equal for equal arguments, however each was spaced and ordered."""
    try:
        return msgspec.json.encode(jsontext.decode(arguments), order="sorted")
    except (ValueError, RecursionError):
        return arguments
