"""The single-turn tasks and their answers."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from callgauge.benchmarks.bfcl import wheel
from callgauge.core.chat import Message
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task, content_hash

Language = Literal["Python", "Java", "JavaScript"]

Accepted = dict[str, list[Any]]
"""The accepted values of each parameter, or of each key of a dict."""

OMITTED = ""
"""As an accepted value: the parameter may be left out."""


class Category(Struct, frozen=True):
    name: str
    size: int
    about: str
    expects: Literal["answers", "no call", "any call"] = "answers"
    language: Language = "Python"


class Lines(Struct, frozen=True):
    """A task as upstream stores it. Decoded, the tasks would take ten times the memory."""

    question: bytes
    answer: bytes


class Answer(Struct, frozen=True):
    """One call that a reply must hold."""

    name: str
    accepted: Accepted
    parameters: Json
    """The function's schema, with BFCL's own type names."""


class Problem(Struct, frozen=True):
    messages: tuple[Message, ...]
    functions: list[Json]
    answers: list[Answer]


class _Id(Struct):
    id: str


class _Question(Struct):
    question: tuple[tuple[Message, ...]]
    function: list[Json]


class _GroundTruth(Struct):
    ground_truth: list[dict[str, Accepted]] = []


def load(category: Category) -> list[Task[Lines]]:
    file = f"BFCL_v4_{category.name}.json"
    questions = wheel.read(f"data/{file}").splitlines()
    answers = [b"{}"] * len(questions)
    if category.expects == "answers":
        answers = wheel.read(f"data/possible_answer/{file}").splitlines()
    return [_task(*pair) for pair in zip(questions, answers, strict=True)]


def _task(question: bytes, answer: bytes) -> Task[Lines]:
    name = msgspec.json.decode(question, type=_Id).id
    return Task(name, Lines(question, answer), content_hash(question, answer), cluster=name)


def decode(lines: Lines) -> Problem:
    task = msgspec.json.decode(lines.question, type=_Question)
    # Reversed, so that the first of two functions with one name counts.
    schemas = {function["name"]: function["parameters"] for function in reversed(task.function)}
    answers = [
        Answer(name, accepted, schemas[name])
        for call in msgspec.json.decode(lines.answer, type=_GroundTruth).ground_truth
        for name, accepted in call.items()
    ]
    return Problem(task.question[0], task.function, answers)
