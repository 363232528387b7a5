"""The replies format: outputs made elsewhere, as JSON Lines, plain or gzip."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.core.chat import Message, Mode, ToolCall
from callgauge.core.errors import InputError
from callgauge.core.suite import Script
from callgauge.system.text import read_records


class _Call(Struct):
    name: str
    arguments: str


class _Reply(Struct):
    content: str | None = None
    tool_calls: list[_Call] | None = None


class Expect(Struct):
    score: float | None = None
    strict: float | None = None
    metrics: dict[str, float] = {}
    observations: list[str | None] | None = None
    """None stands for any text that starts with `Error: `."""
    request_sha256: str | None = None


class Line(Struct):
    suite: str
    task: str
    mode: Mode
    replies: list[_Reply]
    id: str | int | None = None
    user_replies: list[str] | None = None
    templated: bool = False
    """Whether the prompt was written as `--template` writes it."""
    expect: Expect | None = None

    def script(self) -> Script:
        agent = [
            Message(
                "assistant",
                reply.content or "",
                tuple(ToolCall(call.name, call.arguments) for call in reply.tool_calls or ()),
            )
            for reply in self.replies
        ]
        return Script(agent, [Message("assistant", text) for text in self.user_replies or ()])


def read_lines(path: Path) -> Iterator[tuple[int, Line]]:
    """Each line that is not blank, with its number."""
    for number, value in read_records(path):
        yield number, _parse(value, f"{path}, line {number}")


def _parse(value: Any, where: str) -> Line:
    if not isinstance(value, dict):
        raise InputError(f"{where}: not a JSON object. Write one object a line.")
    _refuse_misspellings(value, Line, where)
    try:
        line = msgspec.convert(value, Line)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {_explain(error)}") from None
    _refuse_misspellings(value.get("expect") or {}, Expect, where)
    for position, reply in enumerate(value["replies"]):
        _refuse_misspellings(reply, _Reply, where)
        if reply and not reply.keys() & _Reply.__struct_fields__:
            raise InputError(
                f"{where}: field `replies[{position}]` has no `content` or `tool_calls`."
            )
    return line


def _explain(error: msgspec.ValidationError) -> str:
    problem, _, field = str(error).partition(" - at `$.")
    problem = re.sub(r"^Object missing required field (.*)", r"\1 is missing", problem)
    if field == "mode`":
        return "field `mode`: expected `fc` or `prompt`."
    cure = " Write the arguments' JSON inside a string." if field.endswith("arguments`") else ""
    return (
        f"field `{field}: {problem[0].lower()}{problem[1:]}.{cure}"
        if field
        else f"field {problem}."
    )


def _refuse_misspellings(value: dict[str, Any], shape: type[Struct], where: str) -> None:
    """Other fields are the writer's own. But ignoring `tool_call` would give a wrong score."""
    if others := value.keys() - shape.__struct_fields__:
        absent = [field for field in shape.__struct_fields__ if field not in value]
        for other in others:
            if near := difflib.get_close_matches(other.lower(), absent, n=1, cutoff=0.85):
                raise InputError(f"{where}: unknown field `{other}`. Did you mean `{near[0]}`?")
