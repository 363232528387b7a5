"""The test and the development tasks."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from callgauge.benchmarks.agentbench.db import tasks
from callgauge.benchmarks.agentbench.db.environment import Querying
from callgauge.benchmarks.agentbench.db.tasks import PINS, Problem
from callgauge.benchmarks.agentbench.dialogue import calling
from callgauge.benchmarks.agentbench.prompts import Prompts
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.suite import Script, Task, content_hash
from callgauge.models.access import variable
from callgauge.sandbox.sql import INSTALL, Engine, SQLite, find_engine
from callgauge.sources import literals

log = logging.getLogger(__name__)

_OTHER_DIALECTS = {
    "SQLite": "It ran on SQLite, which refuses or misreads some of the MySQL that agents write.",
    "MariaDB": (
        "It ran on MariaDB, which accepts slightly other SQL than the official MySQL 8. "
        "A few verdicts may differ."
    ),
}
_NO_TABLE = "Its table has a column without a name, so it cannot be made."
_WRONG_DIGEST = "Its own statement does not give its table's hash."


class DatabaseSuite(AgentBenchSuite[Problem]):
    prompts = Prompts(
        Path(__file__).with_name("prompts.toml"),
        (
            PINS["fc/src/server/tasks/dbbench/task.py"],
            PINS["paper/src/server/tasks/dbbench/__init__.py"],
        ),
        lambda fc, paper: {
            "fc": literals.constants(fc)["SYSTEM_PROMPT"],
            "paper": literals.constants(paper)["big_prompt"],
        },
    )
    tool_file = PINS["fc/configs/tasks/dbbench.yaml"]
    floor = 0.0
    replayable = False  # A query can ask for the time, or for its database's name.
    max_open = 32

    def __init__(self, name: str, about: str, size: int) -> None:
        super().__init__(name, about, size)
        self.defects = {"5": _NO_TABLE} if self.is_dev else {"225": _WRONG_DIGEST}

    def configured(self) -> None:
        if self.is_dev and self.mode == "prompt":  # There, a lucky guess passes without a table.
            self.defects = {}

    def lacks(self) -> str | None:
        try:
            _engine().version()
        except InputError as error:
            return str(error)
        return None

    def prepare(self) -> None:
        if isinstance(_engine(), SQLite) and not variable("CALLGAUGE_DATABASE"):
            log.warning("Without MySQL or MariaDB, SQLite stands in. To get one: %s", INSTALL)

    def caveats(self, mode: Mode) -> Sequence[str]:
        dialect = _OTHER_DIALECTS.get(_engine().version().partition(" ")[0])
        return [*super().caveats(mode), *filter(None, [dialect])]

    def tasks(self, mode: Mode) -> Sequence[Task[Problem]]:
        self.tools(mode)
        return list(tasks.load(self.is_dev, mode))

    def fingerprint(self) -> dict[str, str]:
        data = content_hash(tasks.source(self.is_dev, self.mode or "fc").sha256.encode())
        return super().fingerprint() | {"data": data, "database": _engine().version()}

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        return Querying(task.data, context.mode, self.texts, self.tools(context.mode), _engine())

    def gold(self, task: Task[Problem], mode: Mode) -> Script:
        """It knows a question's answer, since most of upstream's queries do not give it."""
        label, is_write = task.data.label, task.data.digest is not None
        answer = ["done"] if is_write else label
        if mode == "fc":
            calls = [calling("execute_sql", query=label[0])] if is_write else []
            return Script([*calls, calling("commit_final_answer", answers=answer)])
        texts = [f"Action: Operation\n```sql\n{label[0]}\n```"] if is_write else []
        texts.append(f"Action: Answer\nFinal Answer: {json.dumps(answer, ensure_ascii=False)}")
        return Script([Message("assistant", text) for text in texts])


def _engine() -> Engine:
    return find_engine(variable("CALLGAUGE_DATABASE"))


_ABOUT = "Questions and changes in MySQL"
SUITES = [DatabaseSuite("db", _ABOUT, 300), DatabaseSuite("db_dev", f"{_ABOUT} (development)", 60)]
