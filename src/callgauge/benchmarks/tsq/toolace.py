"""A row of ToolACE in its source format. The task is the reply to its last user message."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from msgspec.structs import replace

from callgauge.benchmarks.tsq import match, tasks
from callgauge.benchmarks.tsq.tasks import JSON_TYPES, Problem
from callgauge.calls import Call, Unreadable, native
from callgauge.core.chat import Message, Tool
from callgauge.core.jsontext import Json

REPOSITORY = "Team-ACE/ToolACE"
FILE = "data.json"

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[][(){},]""", re.DOTALL)
_CALL_TURN = re.compile(r"\[.*\)\s*\]", re.DOTALL)


def read(row: Json) -> Problem:
    tools = tasks.distinct(map(_tool, _listed_tools(row["system"])))
    names, turns = [tool.name for tool in tools], row["conversations"]
    asked = [position for position, turn in enumerate(turns[:-1]) if turn["from"] == "user"]
    if not asked or turns[asked[-1] + 1]["from"] != "assistant":
        raise ValueError("its last user message has no reply")
    messages: list[Message] = []
    for turn in turns[: asked[-1] + 1]:
        messages += _messages(turn, messages, names)
    if sum(len(one.tool_calls) - (one.role == "tool") for one in messages):
        raise ValueError("an earlier call has no result")
    reference = read_calls(turns[asked[-1] + 1]["value"], names)
    defaults = {tool.name: tasks.defaults(tool.parameters.get("properties", {})) for tool in tools}
    return Problem(tuple(messages), tools, reference, defaults=defaults)


def _listed_tools(system: str) -> Any:
    if (start := system.find("[{")) < 0:
        raise ValueError("its system message holds no JSON list of tools")
    return json.JSONDecoder().raw_decode(system, start)[0]


def _tool(entry: Json) -> Tool:
    return Tool(entry["name"], entry.get("description", ""), _schema(entry["parameters"]))


def _schema(old: Json) -> Json:
    """With JSON Schema's names for the types. Any other type leaves the value free."""
    new = {key: value for key, value in old.items() if key != "type" and value is not None}
    if isinstance(new.get("properties"), dict):
        new["properties"] = {name: _schema(one) for name, one in new["properties"].items()}
    if isinstance(new.get("items"), dict):
        new["items"] = _schema(new["items"])
    kind = JSON_TYPES.get(str(old.get("type")).lower())
    return {"type": kind} | new if kind else new


def _messages(turn: Json, before: list[Message], names: Collection[str]) -> list[Message]:
    role, text = turn["from"], turn["value"]
    if role == "tool":
        return [
            Message("tool", json.dumps(one["results"], ensure_ascii=False), tool_call_id=call.id)
            for call, one in zip(before[-1].tool_calls, json.loads(text), strict=True)
        ]
    if role == "assistant" and (calls := read_calls(text, names)):
        written = enumerate(map(native.write, calls))
        with_ids = (replace(call, id=f"h{len(before):04d}{n:04d}") for n, call in written)
        return [Message("assistant", tool_calls=tuple(with_ids))]
    return [Message(role, text)]


def read_calls(text: str, names: Collection[str]) -> list[Call]:
    """The calls in `[Name With Spaces(a="x"), Other()]`, which is not Python. Prose has none."""
    text = text.strip()
    if not _CALL_TURN.fullmatch(text):
        if text.startswith(tuple(f"{lead}{name}(" for name in names for lead in ("[", ""))):
            raise Unreadable("a list of calls is not in brackets")
        return []
    rest, calls = text[1:-1], []
    while rest := rest.lstrip(", \n"):
        name = max((one for one in names if rest.startswith(f"{one}(")), key=len, default=None)
        if name is None:
            raise Unreadable("it calls a tool that is not offered")
        *parts, rest = _split(rest[len(name) + 1 :])
        calls.append(Call(name, dict(_argument(part) for part in parts if part.strip())))
    return calls


def _split(text: str) -> Iterator[str]:
    """Each argument up to the call's closing parenthesis, and then all that follows it."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        if not depth and token[0] in ",)":
            yield text[start : token.start()]
            start = token.end()
            if token[0] == ")":
                yield text[start:]
                return
        depth += (token[0] in "([{") - (token[0] in ")]}")
    raise Unreadable("a call is not closed")


def _argument(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    return name.strip(), match.literal(value)
