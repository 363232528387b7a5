"""The questions, and the conversations that come before those about memory."""

import functools

import msgspec
from msgspec import Struct

from callgauge.benchmarks.bfcl import wheel
from callgauge.core.chat import Message
from callgauge.core.suite import Task, content_hash


class Problem(Struct):
    question: list[tuple[Message, ...]]
    scenario: str = ""
    """Whom the agent keeps a memory of."""
    answers: list[str] = []
    """A prerequisite has none."""


def load(family: str, category: str) -> list[Task[Problem]]:
    """The categories of a family, `memory` or `web_search`, have the same questions."""
    file = f"BFCL_v4_{family}.json"
    answers = wheel.lines(f"possible_answer/{file}")
    last_conversation = functools.cache(functools.partial(_chain, category))
    tasks = []
    for name, line in wheel.lines(file).items():
        problem = msgspec.json.decode(line, type=Problem)
        problem.answers = msgspec.json.decode(answers[name])["ground_truth"]
        after = last_conversation(problem.scenario) if problem.scenario else None
        tasks.append(_task(name.replace(family, category), problem, line + answers[name], after))
    return tasks


def _chain(category: str, scenario: str) -> Task[Problem] | None:
    last = None
    for name, line in wheel.lines(f"memory_prereq_conversation/memory_{scenario}.json").items():
        problem = msgspec.json.decode(line, type=Problem)
        last = _task(name.replace("memory", category), problem, line, last)
    return last


def _task(
    name: str, problem: Problem, content: bytes, after: Task[Problem] | None
) -> Task[Problem]:
    digest = content_hash(content, after.hash.encode() if after else b"")
    return Task(name, problem, digest, cluster=name, after=after)
