"""The test and the development tasks."""

from collections.abc import Sequence

from callgauge.benchmarks.agentbench.shell import gold, tasks
from callgauge.benchmarks.agentbench.shell.disputes import DISPUTES
from callgauge.benchmarks.agentbench.shell.environment import Shell
from callgauge.benchmarks.agentbench.shell.image import IMAGE
from callgauge.benchmarks.agentbench.shell.prompts import PROMPTS
from callgauge.benchmarks.agentbench.shell.tasks import PINS, Problem
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.errors import InputError
from callgauge.core.suite import Script, Task, content_hash
from callgauge.core.verdict import Excuse
from callgauge.models.access import variable
from callgauge.sandbox.shell import Backend, Limits, find_backend

LIMITS = Limits()

_DEV_DEFECTS = {
    "dev-001-dev-00008": "The truth is a size with a decimal, which its check cannot read."
}


_EXCUSES = {
    "volatile": Excuse("benchmark", "Its truth follows the machine's load, and may have moved.")
}


class ShellSuite(AgentBenchSuite[Problem]):
    prompts = PROMPTS
    tool_file = PINS["fc/configs/tasks/os.yaml"]
    floor = 0.0
    replayable = False  # Many tasks draw their files at random.
    max_open = 16
    excuses = _EXCUSES

    def __init__(self, name: str, about: str, size: int) -> None:
        super().__init__(name, about, size)
        self.defects = _DEV_DEFECTS if self.is_dev else {}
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
        self.tools(mode)
        return list(tasks.load(self.is_dev, mode))

    def fingerprint(self) -> dict[str, str]:
        pins = (one.sha256.encode() for one in tasks.sources(self.is_dev, self.mode or "fc"))
        own = {"data": content_hash(*pins), "sandbox": f"{_backend().name}, {IMAGE.tag}"}
        return super().fingerprint() | own

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        mode = context.mode
        return Shell(task.data, mode, self.texts, self.tools(mode), _backend(), LIMITS)

    def gold(self, task: Task[Problem], mode: Mode) -> Script:
        return gold.play(task.data, mode)


def _backend() -> Backend:
    return find_backend(IMAGE, variable("CALLGAUGE_SANDBOX"))


_ABOUT = "Questions and chores in a Linux shell"
SUITES = [ShellSuite("os", _ABOUT, 144), ShellSuite("os_dev", f"{_ABOUT} (development)", 26)]
