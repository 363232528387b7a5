"""BFCL's categories as suites, and its official aggregation."""

from collections.abc import Sequence

from callgauge.benchmarks.bfcl import gold, tasks, wheel
from callgauge.benchmarks.bfcl.environment import SingleTurn
from callgauge.benchmarks.bfcl.tasks import Category, Lines
from callgauge.core.chat import Mode
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import Benchmark, Group, Script, Suite, Task

SCORER = "1"
"""Raise this with any change that can alter a request or a verdict."""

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
}


_CAPABILITIES = {
    "simple": "single call",
    "multiple": "selection",
    "relevance": "selection",
    "parallel": "parallel",
    "irrelevance": "abstention",
}


class SingleTurnSuite(Suite[Lines]):
    has_gold = True

    def __init__(self, category: Category) -> None:
        self.category = category
        self.name = f"bfcl/{category.name}"
        self.about = category.about
        self.size = category.size
        self.capability = _CAPABILITIES[category.name.removeprefix("live_").partition("_")[0]]
        self.floor = float(category.expects == "no call")
        self.defects = DEFECTS.get(category.name, {})

    def tasks(self, mode: Mode) -> Sequence[Task[Lines]]:
        return tasks.load(self.category)

    def fingerprint(self) -> dict[str, str]:
        return {"data": wheel.SOURCE.sha256, "prompts": "official", "scorer": SCORER}

    def environment(self, task: Task[Lines], context: Context) -> Environment:
        return SingleTurn(self.category, tasks.decode(task.data), context.mode)

    def gold(self, task: Task[Lines], mode: Mode) -> Script:
        return Script([gold.reply(self.category, tasks.decode(task.data), mode)])


def _names(*categories: str) -> list[str]:
    return [f"bfcl/{category}" for category in categories]


_SUITES = {category.name: SingleTurnSuite(category) for category in CATEGORIES}

_SIMPLE = Group.mean(
    "bfcl/simple",
    "Mean of Python, Java and JavaScript",
    *_names("simple_python", "simple_java", "simple_javascript"),
)
_NON_LIVE = Group.mean(
    "bfcl/non_live",
    "Mean of simple, multiple, parallel and parallel_multiple",
    _SIMPLE,
    *_names("multiple", "parallel", "parallel_multiple"),
)
_LIVE = Group.weighted(
    "bfcl/live",
    "The four live suites that have answers, weighted by size",
    *(
        (suite.name, suite.size)
        for name, suite in _SUITES.items()
        if name.startswith("live_") and suite.category.expects == "answers"
    ),
)
_IRRELEVANCE = Group.mean(
    "bfcl/irrelevance_detection",
    "Mean of irrelevance and live_irrelevance",
    *_names("irrelevance", "live_irrelevance"),
)
_SINGLE_TURN = Group.pooled("bfcl/single_turn", *_names(*_SUITES))
# The last two parts have no suites here, so the overall score always reports them as missing.
_OVERALL = Group.weighted(
    "bfcl",
    "The official overall score",
    (_NON_LIVE, 10),
    (_LIVE, 10),
    (_IRRELEVANCE, 10),
    ("bfcl/multi_turn", 30),
    ("bfcl/agentic", 40),
)

BENCHMARK = Benchmark(
    "bfcl",
    "Berkeley Function Calling Leaderboard v4: its single-turn part",
    suites=list(_SUITES.values()),
    groups=[_SIMPLE, _NON_LIVE, _LIVE, _IRRELEVANCE, _SINGLE_TURN, _OVERALL],
)
