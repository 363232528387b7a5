"""OpenAI's Chat Completions, as OpenAI and the many compatible servers speak it."""

import functools
from typing import Any
from urllib.parse import urlsplit

from callgauge.core.chat import Message, Reply, Request, ToolCall, Usage
from callgauge.core.jsontext import Json, dig
from callgauge.models.transient import TransientError
from callgauge.models.wire import api
from callgauge.models.wire.api import Api, list_at, text_at, tokens_at

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_INTERRUPTED = ("error", "insufficient_system_resource", "aborted")
_OPENAI_HOSTS = (".openai.com", ".azure.com")


class Chat(Api):
    def url(self) -> str:
        return f"{self.base_url}/chat/completions"

    @functools.cached_property
    def _sampling_names(self) -> dict[str, str]:
        # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
        is_openai = (urlsplit(self.base_url).hostname or "").endswith(_OPENAI_HOSTS)
        return {"max_tokens": "max_completion_tokens"} if is_openai else {}

    def write(self, request: Request) -> Json:
        body: Json = {"model": self.model, "messages": [_write(one) for one in request.messages]}
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": tool.document()} for tool in request.tools
            ]
        return body | api.renamed(request.sampling, self._sampling_names)

    def read(self, body: Json) -> Reply:
        message, finish = (
            dig(body, "choices", 0, "message"),
            text_at(body, "choices", 0, "finish_reason"),
        )
        if finish in _INTERRUPTED:
            raise TransientError(f"The server broke off its reply ({finish}).")
        is_filtered = finish == "content_filter"
        if type(message) is not dict and not is_filtered:
            raise TransientError("The server's reply holds no message.")
        calls = list_at(message, "tool_calls")
        notes = ["truncated"] if finish == "length" else []
        if any(type(dig(call, "function", "arguments")) is dict for call in calls):
            notes.append("arguments_object")
        return Reply(
            message=_read(message or {}, calls),
            usage=_usage(body.get("usage")),
            failure="content_filter" if is_filtered else None,
            notes=tuple(notes),
            model=text_at(body, "model"),
            finish=finish,
        )


def _write(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.content}
    state = message.state or {}
    if message.role == "tool":
        wire["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        extras = state.get("calls") or [{}] * len(message.tool_calls)
        calls = zip(message.tool_calls, extras, strict=True)
        wire["tool_calls"] = [_write_call(call) | extra for call, extra in calls]
        wire["content"] = message.content or None
    wire.update(state.get("fields", {}))
    return wire


def _write_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": api.echoed_arguments(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _read(wire: Json, calls: list[Any]) -> Message:
    """The state holds whatever `_write` could not rebuild from the neutral form."""
    whole = _text(wire.get("content")) or text_at(wire, "refusal")
    thought, text = _split_thinking(whole)
    fields = {name: wire[name] for name in _REASONING_FIELDS if dig(wire, name) is not None}
    if text != whole:
        fields["content"] = whole
    extras = [
        {"extra_content": extra} if (extra := dig(call, "extra_content")) else {} for call in calls
    ]
    state: Json = {"fields": fields} if fields else {}
    if any(extras):
        state["calls"] = extras
    return Message(
        "assistant",
        text,
        tuple(map(_read_call, calls)),
        reasoning=text_at(wire, "reasoning_content") or text_at(wire, "reasoning") or thought,
        state=state or None,
    )


def _read_call(wire: Any) -> ToolCall:
    text = api.argument_text(dig(wire, "function", "arguments"))
    return ToolCall(text_at(wire, "function", "name"), text, text_at(wire, "id"))


def _text(content: Any) -> str:
    if type(content) is list:  # Mistral sends parts.
        return "".join(text_at(part, "text") for part in content)
    return content if type(content) is str else ""


def _split_thinking(content: str) -> tuple[str, str]:
    """The reasoning that a server without a parser for it left in the text, and the rest."""
    thought, closed, text = content.partition("</think>")
    if closed or content.lstrip().startswith("<think>"):
        return thought.lstrip().removeprefix("<think>").strip(), text.lstrip()
    return "", content


def _usage(wire: Any) -> Usage:
    cached = tokens_at(wire, "prompt_tokens_details", "cached_tokens")
    return Usage(
        input=tokens_at(wire, "prompt_tokens"),
        cached=tokens_at(wire, "prompt_cache_hit_tokens") if cached is None else cached,
        cache_written=tokens_at(wire, "prompt_tokens_details", "cache_write_tokens"),
        output=tokens_at(wire, "completion_tokens"),
        reasoning=tokens_at(wire, "completion_tokens_details", "reasoning_tokens"),
    )
