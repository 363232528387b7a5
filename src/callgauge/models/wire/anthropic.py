"""Anthropic's Messages API."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from callgauge.core.chat import Failure, Message, Reply, Request, ToolCall, Usage
from callgauge.core.jsontext import Json
from callgauge.models.transient import TransientError
from callgauge.models.wire import api
from callgauge.models.wire.api import PLACEHOLDER, Api, objects_at, text_at, tokens_at

VERSION = "2023-06-01"
"""Later versions refuse a temperature for every model, and the benchmarks prescribe one."""
MAX_TOKENS = 16_000
"""The API requires a limit. This one leaves room to think within the time of one request."""

_SAMPLING = {
    "stop": "stop_sequences",
    **dict.fromkeys(("store", "tool_choice", "reasoning_effort")),
}
_FAILURES: dict[str, Failure] = {
    "refusal": "content_filter",
    "schema_enforcement_failed": "malformed_call",
}
_TRUNCATED = ("max_tokens", "model_context_window_exceeded")


class Anthropic(Api):
    parameter_names = re.compile(r"[A-Za-z0-9_.-]{1,64}")

    def url(self) -> str:
        return f"{self.versioned('v1')}/messages"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def write(self, request: Request) -> Json:
        system, messages = api.split_system(request.messages)
        body: Json = {
            "model": self.model,
            "max_tokens": MAX_TOKENS,
            "messages": api.turns(map(_side, messages), "content"),
            **api.renamed(request.sampling, _SAMPLING),
            **_thinking(request.sampling),
        }
        if system:
            body["system"] = system
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": api.description(t), "input_schema": t.parameters}
                for t in request.tools
            ]
        if choice := request.sampling.get("tool_choice"):
            body["tool_choice"] = {"type": "any" if choice == "required" else choice}
        return body

    def read(self, body: Json) -> Reply:
        finish = text_at(body, "stop_reason")
        if type(body.get("content")) is not list and finish not in _FAILURES:
            raise TransientError("The server's reply holds no content.")
        return Reply(
            message=_read(objects_at(body, "content")),
            usage=_usage(body.get("usage")),
            failure=_FAILURES.get(finish),
            notes=("truncated",) if finish in _TRUNCATED else (),
            model=text_at(body, "model"),
            finish=finish,
        )


def _thinking(sampling: Mapping[str, Any]) -> Json:
    """A level of effort, or for older models a budget of tokens."""
    if not (effort := sampling.get("reasoning_effort")):
        return {}
    if str(effort).isdecimal():
        return {"thinking": {"type": "enabled", "budget_tokens": int(effort)}}
    return {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}


def _side(message: Message) -> tuple[str, list[Json]]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.tool_call_id}
        return "user", [result | {"content": message.content}]
    blocks = [b for b in _blocks(message) if b.get("type") != "text" or text_at(b, "text").strip()]
    role = "assistant" if message.role == "assistant" else "user"
    if not any(block.get("type") in ("text", "tool_use") for block in blocks):
        blocks.append({"type": "text", "text": PLACEHOLDER})
    return role, blocks


def _blocks(message: Message) -> Iterator[Json]:
    calls = (
        {
            "type": "tool_use",
            "id": c.id,
            "name": c.name,
            "input": api.argument_object(c.arguments) or {},
        }
        for c in message.tool_calls
    )
    if message.state:
        for block in message.state["content"]:
            yield block | next(calls) if block.get("type") == "tool_use" else block
    else:
        yield {"type": "text", "text": message.content}
        yield from calls


def _read(blocks: list[Json]) -> Message:
    calls = (
        ToolCall(
            text_at(block, "name"), api.argument_text(block.get("input")), text_at(block, "id")
        )
        for block in blocks
        if block.get("type") == "tool_use"
    )
    return Message(
        "assistant",
        "".join(text_at(block, "text") for block in blocks if block.get("type") == "text"),
        tuple(calls),
        reasoning="".join(text_at(block, "thinking") for block in blocks),
        state={"content": blocks},
    )


def _usage(wire: Any) -> Usage:
    """This API's own count of input leaves out what went to or came from the cache."""
    fresh = tokens_at(wire, "input_tokens")
    cached = tokens_at(wire, "cache_read_input_tokens")
    written = tokens_at(wire, "cache_creation_input_tokens")
    return Usage(
        input=None if fresh is None else fresh + (cached or 0) + (written or 0),
        cached=cached,
        cache_written=written,
        output=tokens_at(wire, "output_tokens"),
        reasoning=tokens_at(wire, "output_tokens_details", "thinking_tokens"),
    )
