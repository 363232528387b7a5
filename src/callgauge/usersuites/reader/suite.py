"""Reading a whole suite file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from callgauge.core.collector import without_collector
from callgauge.core.jsontext import Json
from callgauge.core.suite import Task
from callgauge.core.text import brief
from callgauge.usersuites.executed.toolbox import Program
from callgauge.usersuites.reader import fields
from callgauge.usersuites.reader.document import Document
from callgauge.usersuites.reader.fields import Flaw, Trail, at, field
from callgauge.usersuites.reader.programs import read_program
from callgauge.usersuites.reader.tasks import TASK_KEYS, TaskReader
from callgauge.usersuites.reader.tools import Tools, read_tools
from callgauge.usersuites.reader.values import Validator, Values
from callgauge.usersuites.tasks import Problem

SUITE_KEYS = frozenset(
    {"$schema", "name", "description", "system", "tools", "tasks", "max_replies"}
    | {"python", "mcp", "timeout", "parallel"}
)
MAX_REPLIES = 30


class SuiteFile:
    """Making one reads all but the tools and tasks, and runs nothing."""

    def __init__(self, path: Path) -> None:
        with without_collector():
            self.document = Document(path)
        self._folder = path.absolute().parent
        self._head: Json = {}
        self.document.read(lambda items: at(0, self._read_head, items[0]))

    def _read_head(self, first: Any) -> None:
        """In a list or in JSON Lines, the first item is the suite's own if it is not a task."""
        self._has_head = "tasks" in fields.mapping(first) or not first.keys() & (
            TASK_KEYS - SUITE_KEYS
        )
        head = self._head = fields.mapping(first, SUITE_KEYS) if self._has_head else {}
        stem = re.sub(r"[^\w.-]+", "-", self.document.path.name.lstrip(".").partition(".")[0])
        self.name: str = field(head, "name", stem or "suite", _name)
        self.about: str = field(head, "description", "", fields.text)
        self.max_replies: int = field(head, "max_replies", MAX_REPLIES, fields.whole)
        self.program: Program | None = read_program(head, self._folder)

    def tasks(
        self,
        served: list[Json] | None = None,
        validator: Validator | None = None,
        flaws: list[Flaw] | None = None,
    ) -> list[Task[Problem]]:
        """`served` are the program's tools. Given `flaws`, bad tasks go there and are left out."""
        reader = self.document.read(lambda _: at(0, self._reader, served, Values(validator)))
        with without_collector():
            return self.document.read(lambda _: self._read_tasks(reader, flaws))

    def _reader(self, served: list[Json] | None, values: Values) -> TaskReader:
        tools = Tools(self._folder)
        if served is not None:
            tools.known = {tool.name: tool for tool in read_tools(served)}
            tools.are_executed = True
        everything = tools.gather(list(tools.known.values()))
        offered = field(self._head, "tools", everything, tools.read)
        tools.known = tools.known or {tool.name: tool for tool in offered.tools}
        return TaskReader(field(self._head, "system", "", fields.text), offered, tools, values)

    def _read_tasks(self, reader: TaskReader, flaws: list[Flaw] | None) -> list[Task[Problem]]:
        tasks = []
        self.trails: dict[str, Trail] = {}
        for trail, value in self._entries():
            try:
                task = reader.read(value)
                if task.id in self.trails:
                    line = self.document.line(self.trails[task.id])
                    raise Flaw(f"The task on line {line} has the id {brief(task.id)} too.", "id")
            except Flaw as flaw:
                flaw.trail = (*trail, *flaw.trail)
                if flaws is None:
                    raise
                flaws.append(flaw)
                continue
            self.trails[task.id] = trail
            tasks.append(task)
        if not (tasks or flaws):
            raise Flaw("The suite has no tasks.", 0, *self._head.keys() & {"tasks"})
        return tasks

    def _entries(self) -> Iterator[tuple[Trail, Any]]:
        if type(listed := self._head.get("tasks", [])) is not list:
            raise Flaw("Expected a list, with a dash before each task.", 0, "tasks")
        for position, value in enumerate(listed):
            yield (0, "tasks", position), value
        for position in range(self._has_head, len(self.document.items)):
            yield (position,), self.document.items[position]


def _name(value: Any) -> str:
    if "/" in (name := fields.word(value).strip()) or not name.isprintable():
        raise Flaw("A suite's name is one line, without a slash.")
    return name
