"""How tools are offered, called and answered in each mode."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby

from callgauge.calls import Call, native, tagged
from callgauge.core.chat import Message, Mode, Tool

_INSTRUCTIONS = """\
You can call these tools:
{tools}

To call one, write this, once for each call:
<tool_call>{{"name": "<the tool's name>", "arguments": {{<its arguments>}}}}</tool_call>
Each result then comes back between <tool_response> tags. To talk to the user, write plain text."""


class Native:
    def opening(self, system: str, tools: Sequence[Tool]) -> list[Message]:
        return [Message("system", system)] if system else []

    def offered(self, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return tools

    def history(self, messages: Sequence[Message]) -> Iterable[Message]:
        return messages

    def read(self, message: Message) -> list[Call]:
        return native.read_loosely(message.tool_calls)

    def write(self, calls: Sequence[Call]) -> Message:
        return Message("assistant", "", tuple(map(native.write, calls)))

    def answers(self, message: Message, results: Sequence[str]) -> list[Message]:
        pairs = zip(message.tool_calls, results, strict=True)
        return [Message("tool", result, tool_call_id=call.id) for call, result in pairs]


class InText(Native):
    def opening(self, system: str, tools: Sequence[Tool]) -> list[Message]:
        listed = "\n".join(json.dumps(tool.document(), ensure_ascii=False) for tool in tools)
        parts = (system, _INSTRUCTIONS.format(tools=listed) if tools else "")
        return super().opening("\n\n".join(filter(None, parts)), tools)

    def offered(self, tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
        return ()

    def history(self, messages: Sequence[Message]) -> Iterable[Message]:
        for are_results, run in groupby(messages, lambda message: message.role == "tool"):
            if are_results:
                yield _responses([message.content for message in run])
                continue
            for message in run:
                parts = (message.content, tagged.write(native.read(message.tool_calls)))
                yield Message(message.role, "\n".join(filter(None, parts)))

    def read(self, message: Message) -> list[Call]:
        # A server with a tool parser may have taken the calls out of the text.
        return super().read(message) if message.tool_calls else tagged.read(message.content)

    def write(self, calls: Sequence[Call]) -> Message:
        return Message("assistant", tagged.write(calls))

    def answers(self, message: Message, results: Sequence[str]) -> list[Message]:
        return super().answers(message, results) if message.tool_calls else [_responses(results)]


def _responses(results: Sequence[str]) -> Message:
    return Message("user", "\n".join(f"<tool_response>{one}</tool_response>" for one in results))


DIALECTS: dict[Mode, Native] = {"fc": Native(), "prompt": InText()}
