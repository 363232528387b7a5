"""The tasks and their answers."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.benchmarks.acebench import upstream
from callgauge.benchmarks.acebench.upstream import Language
from callgauge.calls import Call
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task, content_hash

Lines = tuple[bytes, bytes]
"""A task and its answer as upstream stores them. Decoded, they take ten times the memory."""


class Category(Struct, frozen=True):
    name: str
    sizes: tuple[int, int]
    """In English and in Chinese."""
    capability: str
    about: str

    @property
    def group(self) -> str:
        """`normal`, `special` or `agent`."""
        return self.name.partition("_")[0]

    @property
    def has_dialogues(self) -> bool:
        """Whether its tasks are the turns of dialogues, each asked with the right history."""
        return self.name.startswith("normal_multi_turn")

    def files(self, language: Language) -> tuple[str, str]:
        folder, file = f"data_all/data_{language}", f"data_{self.name}.json"
        return f"{folder}/{file}", f"{folder}/possible_answer/{file}"


class Problem(Struct, frozen=True):
    question: str
    """The dialogue so far, the request, or the simulated user's instruction."""
    function: list[Json]
    ground_truth: Any
    time: str = ""
    profile: str = ""
    involved_classes: list[str] = []
    initial_config: Json = {}
    mile_stone: list[Any] = []

    def answers(self) -> list[dict[str, Json]]:
        """Of a Normal task: each right reply, as the arguments of its calls by their keys."""
        return self.ground_truth if type(self.ground_truth) is list else [self.ground_truth]

    def calls(self, answer: dict[str, Json]) -> list[Call]:
        """The calls that an answer stands for."""
        offered = {function["name"] for function in self.function}
        return [
            Call(key if key in offered else unnumbered(key), arguments)
            for key, arguments in answer.items()
        ]

    def schema(self, name: str) -> Json:
        return next((parameters(one) for one in self.function if one["name"] == name), {})

    def milestones(self) -> list[list[str]]:
        """Of an Agent task: each right series of replies."""
        has_several = any(type(one) is list for one in self.mile_stone)
        return self.mile_stone if has_several else [self.mile_stone]


def unnumbered(key: str) -> str:
    """An answer's key without the number that tells calls to one function apart."""
    return re.sub(r"_\d+$", "", key)


def parameters(function: Json) -> Json:
    """Functions that are only there to distract have their schema under other keys."""
    keys = ("parameters", "arguments", "_arguments")
    return next((function[key] for key in keys if key in function), {})


class _Id(Struct):
    id: str


def load(category: Category, language: Language) -> list[Task[Lines]]:
    questions, answers = (upstream.read(file).splitlines() for file in category.files(language))
    tasks = []
    for lines in zip(questions, answers, strict=True):
        name = msgspec.json.decode(lines[0], type=_Id).id
        cluster = name.rpartition("_")[0] if category.has_dialogues else name
        tasks.append(Task(name, lines, content_hash(language.encode(), *lines), cluster))
    return tasks


def decode(lines: Lines) -> Problem:
    question, answer = map(msgspec.json.decode, lines)
    return msgspec.convert(question | answer, Problem)
