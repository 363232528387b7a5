"""The single-turn tasks and their answers."""

from collections.abc import Iterable
from typing import Any, Literal, cast

import msgspec
from msgspec import Struct

from callgauge.benchmarks.bfcl import wheel
from callgauge.benchmarks.bfcl.formats import USUAL, VARIED, Format, Language
from callgauge.core.chat import Message
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task, content_hash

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
    retired: bool = False
    """Whether upstream keeps it among its unused data."""


class Lines(Struct, frozen=True):
    """A task as upstream stores it. Decoded, the tasks would take ten times the memory."""

    question: bytes
    answer: bytes
    form: Format = USUAL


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
    form: Format = USUAL


class _Question(Struct):
    question: list[tuple[Message, ...] | Message]
    """One turn, or in retired data the messages themselves."""
    function: list[Json]


class _GroundTruth(Struct):
    ground_truth: list[dict[str, Accepted]] = []


def load(category: Category) -> list[Task[Lines]]:
    file = f"BFCL_v4_{category.name}.json"
    folder = "unused_datasets/" if category.retired else ""
    questions = wheel.lines(f"{folder}question/{file}" if category.retired else file)
    answers = [b"{}"] * len(questions)
    if category.expects == "answers":
        answers = wheel.read(f"data/{folder}possible_answer/{file}").splitlines()
    return [
        Task(name, Lines(question, answer), content_hash(question, answer), cluster=name)
        for (name, question), answer in zip(questions.items(), answers, strict=True)
    ]


def in_every_format(categories: Iterable[Category]) -> list[Task[Lines]]:
    """The tasks of format sensitivity. Those that are made from one source are a cluster."""
    by_name = {category.name: category for category in categories}
    chosen = msgspec.json.decode(wheel.read("data/BFCL_v4_format_sensitivity.json"))
    sources = [task for name in chosen for task in load(by_name[name]) if task.id in chosen[name]]
    return [
        Task(
            varied_id(number, form, source.id),
            Lines(source.data.question, source.data.answer, form),
            content_hash(source.hash.encode(), form.name.encode()),
            cluster=source.id,
            tags=(form.label,),
        )
        for number, source in enumerate(sources)
        for form in VARIED
    ]


def varied_id(number: int, form: Format, source: str) -> str:
    """The id of a task of format sensitivity, whose source is the `number`th of them."""
    return f"format_sensitivity_{number * len(VARIED) + VARIED.index(form)}:{form.name}:{source}"


def decode(lines: Lines) -> Problem:
    task = msgspec.json.decode(lines.question, type=_Question)
    # Reversed, so that the first of two functions with one name counts.
    schemas = {function["name"]: function["parameters"] for function in reversed(task.function)}
    answers = [
        Answer(name, accepted, schemas[name])
        for call in msgspec.json.decode(lines.answer, type=_GroundTruth).ground_truth
        for name, accepted in call.items()
    ]
    turn = task.question[0]
    messages = turn if isinstance(turn, tuple) else cast("tuple[Message]", tuple(task.question))
    return Problem(messages, task.function, answers, lines.form)
