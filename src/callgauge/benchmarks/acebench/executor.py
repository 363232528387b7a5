"""Running an agent's calls on its world. Each loop has its own way with errors."""

import contextlib
import json
import re
from abc import ABC, abstractmethod
from typing import Any

from callgauge.benchmarks.acebench import decoding
from callgauge.benchmarks.acebench.world import World
from callgauge.calls import Call, Unreadable, native, python
from callgauge.calls.arithmetic import check_constant
from callgauge.core.chat import Message, ToolCall
from callgauge.core.text import code

NUDGE = "Please do not ask me any questions, use the known conditions to solve the problem"
"""The official answer to a multi_step reply without calls, in English for both languages."""

_ERROR = "Error during execution: "
_UNFILLED_ERROR = list(_ERROR + "{str(e)}")
"""The official multi_turn loop leaves its template unfilled, and splits it into characters."""


class Executor(ABC):
    def __init__(self, world: World) -> None:
        self.world = world
        self.trace: list[str] = []
        """What it was asked to run, to be compared with the milestones."""
        self.has_reported = False
        """Until a batch has run, the official scorer sees no state at all."""

    @abstractmethod
    def answer(self, reply: Message) -> list[Message]:
        """The results of a reply's calls. There are none if the reply is meant for the user."""

    def as_traced(self, milestones: list[str]) -> list[str]:
        return [text.strip() for text in milestones]

    def _run(self, call: Call) -> Any:
        if call.name not in self.world.operations:
            raise LookupError(f"there is no function {code(call.name)}")
        for value in call.arguments.values():
            check_constant(value)
        return self.world.operations[call.name](**call.arguments)

    def _run_text(self, call: Call, results: list[Any]) -> Any:
        """`results` are those of the batch's calls that have succeeded so far."""
        if results and call.name.rpartition(".")[2] not in self.world.operations:
            return results[-1]  # Officially, an unknown name runs nothing and changes no variable.
        if any(type(value) is dict for value in call.arguments.values()):
            raise TypeError("an argument cannot be a call")
        return _converted(self._run(call))


class StepExecutor(Executor):
    """Prompt mode without a user: it gets every reply, and an error spoils only its own call."""

    def answer(self, reply: Message) -> list[Message]:
        self.trace.append(reply.content.strip())
        try:
            calls = decoding.agent_turn(reply.content)
        except Unreadable:
            return [Message("tool", NUDGE)]
        self.has_reported = True
        shown: list[Any] = []
        results: list[Any] = []
        for call in calls:
            try:
                results.append(self._run_text(call, results))
                shown.append(results[-1])
            except Exception as error:
                shown.append(f"{_ERROR}{error}")
        return [Message("tool", str(shown))]


class TurnExecutor(Executor):
    """Prompt mode with a user: an error stops the batch, and hides all its results."""

    def answer(self, reply: Message) -> list[Message]:
        if not re.search(r"(?m)^[^[\n]*+\[.*\]", reply.content):
            return []
        try:
            calls = decoding.agent_turn(reply.content)
        except Unreadable:
            return []
        self.trace.append(reply.content.strip())
        results: list[Any] = []
        try:
            for call in calls:
                results.append(self._run_text(call, results))
        except Exception:
            return [Message("tool", str(_UNFILLED_ERROR))]
        self.has_reported = True
        return [Message("tool", str(results))]


class NativeExecutor(Executor):
    """Native calls, which have no official rules: each gets its own result or error."""

    def answer(self, reply: Message) -> list[Message]:
        return [Message("tool", self._result(c), tool_call_id=c.id) for c in reply.tool_calls]

    def as_traced(self, milestones: list[str]) -> list[str]:
        """Native calls have no spelling, so both sides are written in the same way."""
        traced: list[str] = []
        for text in milestones:
            try:
                traced += map(_canonical, python.read(text.strip()))
            except Unreadable:
                traced.append(text)
        return traced

    def _result(self, tool_call: ToolCall) -> str:
        self.has_reported = True
        try:
            (call,) = native.read([tool_call])
            self.trace.append(_canonical(call))
            result = self._run(call)
            text = result if type(result) is str else json.dumps(result, ensure_ascii=False)
        except Exception as error:
            text = f"{_ERROR}{error}"
        return text.encode(errors="replace").decode()  # Half a character cannot be stored.


def _canonical(call: Call) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)


def _converted(result: Any) -> Any:
    """Officially a result is turned into text, and read back if that text happens to be JSON."""
    text = str(result)
    with contextlib.suppress(TypeError, ValueError):
        return json.loads(json.dumps(result) if type(result) is dict else text)
    return text
