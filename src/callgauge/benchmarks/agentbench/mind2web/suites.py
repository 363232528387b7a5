"""Our samples of Mind2Web's steps, from the files that the user has downloaded."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from callgauge.benchmarks.agentbench.mind2web import steps
from callgauge.benchmarks.agentbench.mind2web.steps import DEV_SIZE, TEST_SIZE, Step
from callgauge.benchmarks.agentbench.mind2web.texts import PROMPTS
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.core.suite import Option, Script, Task, content_hash

_NO_DATA = (
    "It needs Mind2Web's test data, several GB. Run: hf download osunlp/Mind2Web test.zip "
    f"{steps.RANKS} --repo-type dataset --local-dir FOLDER; unzip test.zip there, with the "
    "password on the data set's card; and add --data FOLDER."
)
_OWN_SAMPLE = (
    "Mind2Web ran on callgauge's own sample of steps, since AgentBench's is not published. "
    "Its scores are not comparable with official ones."
)


class Mind2WebSuite(AgentBenchSuite[Step]):
    modes = ("prompt",)
    prompts = PROMPTS
    caveat = _OWN_SAMPLE
    floor = 0.0
    takes = (
        *AgentBenchSuite.takes,
        Option("data", "Your copy of Mind2Web", is_path=True, in_fingerprint=False),
    )

    def __init__(self, name: str, about: str, start: int, size: int) -> None:
        super().__init__(name, about, size)
        self._part = slice(start, start + size)

    def lacks(self) -> str | None:
        needs = (None if self._files() else _NO_DATA, missing_extra("agentbench", "lxml"))
        return " ".join(filter(None, needs)) or None

    def configured(self) -> None:
        if self.mode and not self.lacks():
            self.size = len(self._steps())
            self.defects = {step.id: why for step in self._steps() if (why := _defect(step))}

    def tasks(self, mode: Mode) -> Sequence[Task[Step]]:
        return [
            Task(one.id, one, content_hash(msgspec.json.encode(one)), one.errand, (one.operation,))
            for one in self._steps()
        ]

    def fingerprint(self) -> dict[str, str]:
        data = content_hash(*(task.hash.encode() for task in self.tasks("prompt")))
        return super().fingerprint() | {"data": data, "selection": "lowest-sha256"}

    def environment(self, task: Task[Step], context: Context) -> Environment:
        from callgauge.benchmarks.agentbench.mind2web.environment import Browsing  # It needs lxml.

        return Browsing(task.data, self.texts)

    def gold(self, task: Task[Step], mode: Mode) -> Script:
        from callgauge.benchmarks.agentbench.mind2web.environment import gold_replies

        return Script([Message("assistant", text) for text in gold_replies(task.data)])

    def _files(self) -> list[Path]:
        return steps.find_files(Path(data)) if (data := self.option("data")) else []

    def _steps(self) -> list[Step]:
        self.check_machine()
        if not (chosen := steps.load(self._files())[self._part]):
            raise InputError(f"{self.option('data')} holds too few steps for {self.name}.")
        return chosen


def _defect(step: Step) -> str | None:
    if not step.right:
        return f"no right element is among its {steps.TOP} best-ranked candidates"
    return None if step.wrong or step.right[1:] else "it has one candidate, so nothing is asked"


SUITES = [
    Mind2WebSuite("mind2web", "Choose the next action on a web page; our sample", 0, TEST_SIZE),
    Mind2WebSuite(
        "mind2web_dev", "Further steps of Mind2Web, for development", TEST_SIZE, DEV_SIZE
    ),
]
