"""The multi-turn tasks and their answers."""

import msgspec
from msgspec import Struct

from callgauge.benchmarks.bfcl import wheel
from callgauge.core.chat import Message
from callgauge.core.suite import Task, content_hash

Lines = tuple[bytes, bytes]
"""A task and its answer, as upstream stores them."""


class Category(Struct, frozen=True):
    name: str
    withholds: bool = False
    """Whether some turn cannot be done yet, so that the agent should make no call in it."""
    padded: bool = False
    """Whether the simulators make their data and results long."""


class Problem(Struct):
    question: list[list[Message]]
    involved_classes: list[str]
    initial_config: dict[str, msgspec.Raw]
    """By class. Each simulator decodes a copy of its own."""
    missed_function: dict[int, list[str]] = {}
    """The tools that are withheld, by the turn that offers them."""
    ground_truth: list[list[str]] = []
    """The source of each turn's calls."""


def load(category: Category) -> list[Task[Lines]]:
    file = f"BFCL_v4_{category.name}.json"
    answers = wheel.lines(f"possible_answer/{file}")
    return [
        Task(name, (question, answers[name]), content_hash(question, answers[name]), cluster=name)
        for name, question in wheel.lines(file).items()
    ]


def decode(lines: Lines) -> Problem:
    problem = msgspec.json.decode(lines[0], type=Problem)
    problem.ground_truth = msgspec.json.decode(lines[1])["ground_truth"]
    return problem
