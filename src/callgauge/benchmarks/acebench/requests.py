"""What the model is sent: the official layout in prompt mode, and real messages and tools in fc."""

import re
from collections.abc import Sequence
from typing import Any

from callgauge.benchmarks.acebench.prompts import Prompts
from callgauge.benchmarks.acebench.tasks import Category, Problem, parameters
from callgauge.core.chat import Message, Mode, Request, Tool
from callgauge.core.jsontext import Json

SAMPLING = {"temperature": 0.7, "top_p": 1, "max_tokens": 1200}
AGENT_SAMPLING = {"temperature": 0.001, "top_p": 1, "max_tokens": 1000}
"""For the agent and the simulated user of Agent tasks."""

_TURN_LABELS = {"user": "user", "assistant": "agent", "tool": "execution"}
_STEP_LABELS = {"user": "user", "tool": "execution result"}
"""The official multi_step history has the results, but not the calls that gave them."""

_JSON_TYPES = {"dict": "object", "list": "array", "float": "number", "bool": "boolean"}


def single(category: Category, problem: Problem, prompts: Prompts, mode: Mode) -> Request:
    template = prompts.special if category.group == "special" else prompts.normal
    if category.name == "normal_preference":
        template = prompts.preference
    text = template.format(time=problem.time, profile=problem.profile, function=problem.function)
    system = Message("system", text)
    if mode == "fc":
        return Request((system, *_turns(problem.question)), tools(problem.function), SAMPLING)
    question = Message("user", prompts.question.format(question=problem.question))
    return Request((system, question), (), SAMPLING)


class AgentRequests:
    """The requests of one Agent episode."""

    def __init__(self, problem: Problem, prompts: Prompts, mode: Mode, has_user: bool) -> None:
        is_travel = "Travel" in problem.involved_classes
        policy = prompts.travel_policy if is_travel else prompts.phone_policy
        self._system = Message("system", prompts.turn + policy if has_user else prompts.step)
        self._template = prompts.turn_history if has_user else prompts.step_history
        self._labels = _TURN_LABELS if has_user else _STEP_LABELS
        self._functions = str(problem.function)
        self._tools = tools(problem.function) if mode == "fc" else None

    def after(self, history: Sequence[Message]) -> Request:
        if self._tools is not None:
            return Request((self._system, *history), self._tools, AGENT_SAMPLING)
        shown = (one for one in history if one.role in self._labels)
        lines = "".join(f"{self._labels[one.role]}:{one.content}\n" for one in shown)
        text = self._template.format(functions=self._functions, history=lines)
        return Request((self._system, Message("user", text)), (), AGENT_SAMPLING)


def tools(functions: Sequence[Json]) -> tuple[Tool, ...]:
    """Of two functions with one name, the first counts, as it does for the checker."""
    found: dict[str, Tool] = {}
    for function in functions:
        name, schema = function["name"], _json_schema(parameters(function))
        schema.pop("results", None)  # A few schemas also describe what the function returns.
        found.setdefault(name, Tool(name, function["description"], schema))
    return tuple(found.values())


def _json_schema(original: Json) -> Json:
    schema: dict[str, Any] = dict(original)
    if "type" in schema:
        schema["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        schema["items"] = _json_schema(schema["items"])
    if "properties" in schema:
        schema["properties"] = {k: _json_schema(v) for k, v in schema["properties"].items()}
    return schema


def _turns(question: str) -> list[Message]:
    """In a task's dialogue, `system` is the assistant."""
    _, *pieces = re.split(r"(?m)^(user|system):", question)
    return [
        Message("user" if speaker == "user" else "assistant", text.strip())
        for speaker, text in zip(pieces[::2], pieces[1::2], strict=True)
    ]
