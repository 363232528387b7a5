"""The single-turn categories as suites."""

from collections.abc import Sequence

from msgspec.structs import replace

from callgauge.benchmarks.bfcl import requests
from callgauge.benchmarks.bfcl.disputes import DISPUTES
from callgauge.benchmarks.bfcl.formats import VARIED
from callgauge.benchmarks.bfcl.single_turn import gold, tasks
from callgauge.benchmarks.bfcl.single_turn.environment import SingleTurn
from callgauge.benchmarks.bfcl.single_turn.tasks import Category, Lines
from callgauge.benchmarks.bfcl.suite import BfclSuite
from callgauge.core.chat import Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import Script, Task

CATEGORIES = (
    Category("simple_python", 400, "One call to one Python function"),
    Category("simple_java", 100, "One call to one Java method", language="Java"),
    Category("simple_javascript", 50, "One call to one JavaScript function", language="JavaScript"),
    Category("multiple", 200, "One call, with several functions to choose from"),
    Category("parallel", 200, "Several calls to one function"),
    Category("parallel_multiple", 200, "Several calls to several functions"),
    Category("irrelevance", 240, "No function fits, so no call", expects="no call"),
    Category("live_simple", 258, "Real users' requests: one call to one function"),
    Category("live_multiple", 1053, "Real users' requests: one call, several functions"),
    Category("live_parallel", 16, "Real users' requests: several calls to one function"),
    Category("live_parallel_multiple", 24, "Real users' requests: several calls and functions"),
    Category("live_irrelevance", 884, "Real users' requests: no call", expects="no call"),
    Category("live_relevance", 16, "Real users' requests: any call", expects="any call"),
)

_NOTHING_ACCEPTED = "The answer accepts no value for a required parameter."
_SCHEMA_DISAGREES = "The answer and the function's schema disagree."
_STAYS_TEXT = "The answer wants elements of a type that the checker leaves as text."
_LIST_IS_CUT = "The answer holds a list of objects, at whose end the official reader stops."
DEFECTS = {
    "simple_java": {"simple_java_36": _STAYS_TEXT, "simple_java_65": _STAYS_TEXT},
    "live_simple": {
        "live_simple_106-63-0": _NOTHING_ACCEPTED,
        "live_simple_112-68-0": _NOTHING_ACCEPTED,
    },
    "live_multiple": {
        "live_multiple_862-181-3": _SCHEMA_DISAGREES,
        "live_multiple_964-207-0": _SCHEMA_DISAGREES,
    },
    "sql": {f"sql_{number}": _SCHEMA_DISAGREES for number in (18, 19, 28, 29, 38, 39, 49, 68, 69)},
    "format_sensitivity": {
        tasks.varied_id(4, form, "simple_python_96"): _LIST_IS_CUT
        for form in VARIED
        if form.syntax == "json"
    },
}

_CAPABILITIES = {
    "simple": "single call",
    "multiple": "selection",
    "relevance": "selection",
    "parallel": "parallel",
    "irrelevance": "abstention",
    "sql": "single call",
    "format": "",
}


class SingleTurnSuite(BfclSuite[Lines]):
    def __init__(self, category: Category) -> None:
        self.category = category
        self.name = f"bfcl/{category.name}"
        self.about = category.about
        self.size = category.size
        self.capability = _CAPABILITIES[category.name.removeprefix("live_").partition("_")[0]]
        self.floor = float(category.expects == "no call")
        self.defects = DEFECTS.get(category.name, {})
        self.disputes = DISPUTES.get(self.name, {})

    def caveats(self, mode: Mode) -> Sequence[str]:
        if self.category.retired:
            return ["BFCL has retired this category, so it has no official score."]
        return ()

    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        return tasks.load(self.category)

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        return SingleTurn(self.category, tasks.decode(task.data), self.asking(context.mode))

    def gold(self, task: Task[Lines], mode: Mode) -> Script:
        return Script([gold.reply(self.category, tasks.decode(task.data), self.asking(mode))])


class FormatSensitivity(SingleTurnSuite):
    modes = ("prompt",)

    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        return tasks.in_every_format(CATEGORIES)

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        problem = tasks.decode(task.data)
        # The official prompts of this category have the language hint twice.
        hinted = [requests.with_hints(function, "Python") for function in problem.functions]
        problem = replace(problem, functions=hinted)
        return SingleTurn(self.category, problem, self.asking(context.mode))


SINGLE_TURN = [SingleTurnSuite(category) for category in CATEGORIES]
SQL = SingleTurnSuite(Category("sql", 100, "An SQL statement as one call", retired=True))
FORMAT_SENSITIVITY = FormatSensitivity(
    Category("format_sensitivity", 5200, "200 tasks in each of 26 prompt formats")
)
