"""The test and development splits as suites."""

from collections.abc import Mapping, Sequence

from callgauge.benchmarks.agentbench.alfworld import gold, prompts, tasks
from callgauge.benchmarks.agentbench.alfworld.environment import Household
from callgauge.benchmarks.agentbench.alfworld.tasks import Game
from callgauge.benchmarks.agentbench.dialogue import calling
from callgauge.benchmarks.agentbench.suite import AgentBenchSuite
from callgauge.core.chat import Message, Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.extras import missing_extra
from callgauge.core.suite import Script, Task
from callgauge.sources import Source

_SIZES = {tasks.FC_TEST: 109, tasks.PAPER_TEST: 50, tasks.DEV: 20}
_ONLY_ONE = "the goal needs two of a thing, and only one lies in a receptacle where it can be taken"
_DEFECTS = {tasks.FC_TEST: dict.fromkeys(("100", "101", "105"), _ONLY_ONE)}


class HouseholdSuite(AgentBenchSuite[Game]):
    prompts = prompts.PROMPTS
    tool_file = tasks.PINS["fc/configs/tasks/alfworld.yaml"]
    floor = 0.0
    max_open = 32  # Each open game is a process.
    step_seconds = 600  # All of them may be loading at once, on one core.

    def __init__(self, name: str, about: str, lists: Mapping[Mode, Source]) -> None:
        super().__init__(name, about, _SIZES[lists["fc"]])
        self._lists = lists
        self.configured()

    def configured(self) -> None:
        self._list = self._lists[self.mode or "fc"]
        self.size, self.defects = _SIZES[self._list], _DEFECTS.get(self._list, {})

    def lacks(self) -> str | None:
        modules = ("alfworld", "textworld", "fast_downward", "nltk")
        return missing_extra("alfworld", *modules, size="300 MB, and minutes of compiling C++")

    def prepare(self) -> None:
        self.check_machine()

    def tasks(self, mode: Mode) -> Sequence[Task[Game]]:
        if not self.tools(mode):
            prompts.examples()  # These too are fetched before an episode needs them.
        return tasks.load(self._lists[mode])

    def fingerprint(self) -> dict[str, str]:
        return super().fingerprint() | {"data": self._list.sha256[:16]}

    def environment(self, task: Task[Game], context: Context) -> Environment:
        return Household(task.data, context.mode, self.texts, self.tools(context.mode))

    def gold(self, task: Task[Game], mode: Mode) -> Script:
        return Script([reply(command, mode) for command in gold.plan(task.data)])


def reply(command: str, mode: Mode) -> Message:
    if mode == "prompt":
        return Message("assistant", f"ACTION: {command}")
    return calling("take_action", action=command)


SUITES = [
    HouseholdSuite(
        "alfworld",
        "Household chores in a text game (50 tasks in prompt mode)",
        {"fc": tasks.FC_TEST, "prompt": tasks.PAPER_TEST},
    ),
    HouseholdSuite(
        "alfworld_dev", "ALFWorld's development split", {"fc": tasks.DEV, "prompt": tasks.DEV}
    ),
]
