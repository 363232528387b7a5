"""Asking a model through the same connection that a run opens."""

import asyncio
from collections.abc import Iterable

import msgspec
import pydantic

from callgauge.core.chat import Message, Request, Tool
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.models import providers
from callgauge.models.connection import connect

WEATHER = Tool(
    "get_weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)
QUESTION = Request((Message("user", "What is the weather in Oslo?"),), (WEATHER,))


def with_model(url, use, name="openai/m", limits=None, **spec):
    async def main():
        resolved = providers.resolve(ModelSpec(name, url, **spec))
        async with connect(resolved, limits or RunLimits(max_retries=0)) as connection:
            return await use(connection.model)

    return asyncio.run(main())


def ask(url, request=QUESTION, **options):
    return with_model(url, lambda model: model.complete(request), **options)


def follow_up(request, reply):
    """The next request of a conversation, with the reply as a run file would give it back."""
    message = msgspec.json.decode(msgspec.json.encode(reply.message), type=Message)
    results = [Message("tool", "-3", tool_call_id=call.id) for call in message.tool_calls]
    return Request(
        (*request.messages, message, *(results or [Message("user", "Go on.")])), request.tools
    )


def assert_fits(body, sdk_type):
    """Validating drops the fields that the type does not know, so none may be missing after it."""
    adapter = pydantic.TypeAdapter(sdk_type)
    assert _plain(adapter.validate_python(body)) == body


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    is_sequence = isinstance(value, Iterable) and not isinstance(value, str)
    return [_plain(item) for item in value] if is_sequence else value
