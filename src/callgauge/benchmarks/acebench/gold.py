"""The gold policy for Normal tasks: the first answer, written to pass the official check."""

import re

from callgauge.benchmarks.acebench.tasks import Category, Problem
from callgauge.calls import Call, native, python
from callgauge.core.chat import Message, Mode

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def reply(category: Category, problem: Problem, mode: Mode) -> Message:
    calls = [
        # The official check fails every empty list or dict, and lets it be left out.
        Call(call.name, {k: v for k, v in call.arguments.items() if v not in ([], {})})
        for call in problem.calls(problem.answers()[0])
    ]
    if mode == "prompt" and category.has_dialogues:
        return Message("assistant", _with_escaped_spaces(calls))
    return written(calls, mode)


def written(calls: list[Call], mode: Mode) -> Message:
    if mode == "fc":
        return Message("assistant", tool_calls=tuple(map(native.write, calls)))
    return Message("assistant", python.write(calls))


def _with_escaped_spaces(calls: list[Call]) -> str:
    """Only an escape survives the decoder that deletes all whitespace."""
    return _STRING.sub(lambda string: string[0].replace(" ", r"\x20"), python.write(calls))
