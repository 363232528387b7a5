"""Noticing what is cut without a word: a prompt by its server, or a request by a gateway."""

import re
from collections import OrderedDict, deque
from collections.abc import Iterator
from typing import Any

from callgauge.core.chat import Message, Request
from callgauge.core.run import ModelSpec

LEAST_CONTEXT = 200
"""No context is shorter, and some gateways make up a small count. Ollama's counts are real, and
very little may be left once it has dropped a long message."""
_REMEMBERED = 4096

TIMER_CUTS = 3
LEAST_TIMER = 0.2


class PromptCuts:
    """Ollama drops what does not fit in its context. Only its count of input tokens shows that."""

    def __init__(self, spec: ModelSpec) -> None:
        is_ollama = spec.name.startswith("ollama/") or ":11434" in (spec.base_url or "")
        self._least = 0 if is_ollama else LEAST_CONTEXT
        self._earlier: OrderedDict[str, tuple[int, int, int, int]] = OrderedDict()

    def is_cut(self, request: Request, size: int, tokens: int | None) -> bool:
        """`size` is the request's in bytes, of which a token rarely has over five."""
        if not tokens or tokens < self._least:
            return False
        if request.conversation and self._has_stopped_growing(request, tokens):
            return True
        if size <= 5 * tokens:
            return False
        words = sum(len(re.findall(r"[^\W_]+", text)) for text in _shown(request))
        is_a_contexts_size = any(abs(tokens - 2**power) <= 4 for power in range(10, 18))
        # Each word takes at least a token. The margin is for what a template leaves out.
        return tokens < words * (2 if is_a_contexts_size else 0.9)

    def _has_stopped_growing(self, request: Request, tokens: int) -> bool:
        messages, tools = request.messages, len(request.tools)
        earlier = self._earlier.pop(request.conversation, None)
        self._earlier[request.conversation] = (len(messages), _length(messages), tools, tokens)
        if len(self._earlier) > _REMEMBERED:
            self._earlier.popitem(last=False)
        if not earlier or tokens > earlier[3] or len(messages) <= earlier[0]:
            return False
        is_extended = (_length(messages[: earlier[0]]), tools) == earlier[1:3]
        # Servers rightly leave out the reasoning of earlier turns.
        return is_extended and not any(one.reasoning or one.state for one in messages)


def _length(messages: tuple[Message, ...]) -> int:
    return sum(len(one.content) for one in messages)


def _shown(request: Request) -> Iterator[str]:
    """The texts that any template shows the model."""
    for message in request.messages:
        yield message.content
        yield from (call.arguments for call in message.tool_calls)
    for tool in request.tools:
        yield from (tool.name, tool.description)
        yield from _parameters(tool.parameters.get("properties"))


def _parameters(properties: Any) -> Iterator[str]:
    for name, schema in properties.items() if type(properties) is dict else ():
        yield name
        if type(schema) is dict:
            yield f"{schema.get('type', '')} {schema.get('description', '')}"


class GatewayCuts:
    """A gateway's timer ends requests after equal times, and later than replies mostly come."""

    def __init__(self) -> None:
        self._cuts: deque[float] = deque(maxlen=32)
        self._replies, self._seconds = 0, 0.0

    def answered(self, seconds: float) -> None:
        self._replies, self._seconds = self._replies + 1, self._seconds + seconds

    def is_timer(self, seconds: float) -> bool:
        """Take note of a request that was cut after that long."""
        if seconds < LEAST_TIMER or seconds * self._replies < 1.25 * self._seconds:
            return False
        self._cuts.append(seconds)
        return sum(abs(cut - seconds) <= 0.2 * seconds for cut in self._cuts) >= TIMER_CUTS
