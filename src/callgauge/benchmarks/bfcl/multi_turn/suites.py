"""The multi-turn categories as suites."""

from collections.abc import Sequence

from callgauge.benchmarks.bfcl.disputes import DISPUTES
from callgauge.benchmarks.bfcl.multi_turn import tasks
from callgauge.benchmarks.bfcl.multi_turn.tasks import Category, Lines
from callgauge.benchmarks.bfcl.suite import BfclSuite
from callgauge.core.chat import Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import Script, Task


class MultiTurnSuite(BfclSuite[Lines]):
    size = 200
    floor = 0.0

    def __init__(self, category: Category, capability: str, about: str) -> None:
        self.category = category
        self.name = f"bfcl/{category.name}"
        self.capability = capability
        self.about = about
        self.disputes = DISPUTES.get(self.name, {})

    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        return tasks.load(self.category)

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        from callgauge.benchmarks.bfcl.multi_turn.environment import MultiTurn

        return MultiTurn(self.category, tasks.decode(task.data), self.asking(context.mode))

    def gold(self, task: Task[Lines], mode: Mode) -> Script:
        from callgauge.benchmarks.bfcl.multi_turn import gold

        return Script(list(gold.replies(tasks.decode(task.data), mode)))


MULTI_TURN = [
    MultiTurnSuite(Category("multi_turn_base"), "multi-turn", "Conversations with simulated APIs"),
    MultiTurnSuite(
        Category("multi_turn_miss_func", withholds=True),
        "missing tool",
        "A tool is offered only after the turn that needs it",
    ),
    MultiTurnSuite(
        Category("multi_turn_miss_param", withholds=True),
        "missing parameter",
        "A value is given only after the turn that needs it",
    ),
    MultiTurnSuite(
        Category("multi_turn_long_context", padded=True),
        "long context",
        "The APIs' data and results are long",
    ),
]
