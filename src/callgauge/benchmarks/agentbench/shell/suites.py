"""The test and the development tasks."""

from collections.abc import Sequence

from callgauge.benchmarks.agentbench import upstream
from callgauge.benchmarks.agentbench.shell import gold, tasks
from callgauge.benchmarks.agentbench.shell.disputes import DISPUTES
from callgauge.benchmarks.agentbench.shell.environment import Shell
from callgauge.benchmarks.agentbench.shell.image import IMAGE
from callgauge.benchmarks.agentbench.shell.prompts import PROMPTS
from callgauge.benchmarks.agentbench.shell.tasks import PINS, Problem
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Mode, Tool
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.suite import Script, Task, content_hash
from callgauge.models.access import variable
from callgauge.sandbox.shell import Backend, Limits, find_backend

SCORER = "1"
"""Raise this with any change that can alter a request or a verdict.

A change to one task's set-up belongs in that task's hash instead, so that runs can still resume.
"""

LIMITS = Limits()

_DEV_DEFECTS = {
    "dev-001-dev-00008": "The truth is a size with a decimal, which its check cannot read."
}


class ShellSuite(AgentBenchSuite[Problem]):
    prompts = PROMPTS
    floor = 0.0
    has_gold = True
    replayable = False  # Many tasks draw their files at random.
    max_open = 16

    def __init__(self, is_dev: bool) -> None:
        self.name, self.size = ("agentbench/os_dev", 26) if is_dev else ("agentbench/os", 144)
        self.about = "Questions and chores in a Linux shell" + (" (development)" if is_dev else "")
        self.by_name_only = self._is_dev = is_dev
        self.defects = _DEV_DEFECTS if is_dev else {}
        self.disputes = DISPUTES.get(self.name, {})

    def lacks(self) -> str | None:
        try:
            _backend()
        except InputError as error:
            return str(error)
        return None

    def prepare(self) -> None:
        _backend().build()

    def tasks(self, mode: Mode) -> Sequence[Task[Problem]]:
        _tools(mode)  # Fetched before an episode needs them.
        return list(tasks.load(self._is_dev, mode))

    def fingerprint(self) -> dict[str, str]:
        pins = (one.sha256.encode() for one in tasks.sources(self._is_dev, self.mode or "fc"))
        own = {"data": content_hash(*pins), "scorer": SCORER}
        return super().fingerprint() | own | {"sandbox": f"{_backend().name}, {IMAGE.tag}"}

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        mode = context.mode
        return Shell(task.data, mode, self.texts, _tools(mode), _backend(), LIMITS)

    def gold(self, task: Task[Problem], mode: Mode) -> Script:
        return gold.play(task.data, mode)


def _backend() -> Backend:
    return find_backend(IMAGE, variable("CALLGAUGE_SANDBOX"))


def _tools(mode: Mode) -> tuple[Tool, ...]:
    return upstream.tools(PINS["fc/configs/tasks/os.yaml"]) if mode == "fc" else ()


SUITES = [ShellSuite(is_dev=False), ShellSuite(is_dev=True)]
