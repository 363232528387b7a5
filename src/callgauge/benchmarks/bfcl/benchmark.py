"""BFCL's suites, and its official aggregation."""

from callgauge.benchmarks.bfcl.agentic.suites import MEMORY, WEB_SEARCH
from callgauge.benchmarks.bfcl.multi_turn.suites import MULTI_TURN
from callgauge.benchmarks.bfcl.single_turn.suites import FORMAT_SENSITIVITY, SINGLE_TURN, SQL
from callgauge.core.suite import Benchmark, Group, Published


def _names(*categories: str) -> list[str]:
    return [f"bfcl/{category}" for category in categories]


_SIMPLE = Group.mean(
    "bfcl/simple",
    "Mean of Python, Java and JavaScript",
    *_names("simple_python", "simple_java", "simple_javascript"),
)
NON_LIVE = Group.mean(
    "bfcl/non_live",
    "Mean of simple, multiple, parallel and parallel_multiple",
    _SIMPLE,
    *_names("multiple", "parallel", "parallel_multiple"),
)
LIVE = Group.weighted(
    "bfcl/live",
    "The four live suites that have answers, weighted by size",
    *(
        (suite.name, suite.size)
        for suite in SINGLE_TURN
        if suite.category.name.startswith("live_") and suite.category.expects == "answers"
    ),
)
_IRRELEVANCE = Group.mean(
    "bfcl/irrelevance_detection",
    "Mean of irrelevance and live_irrelevance",
    *_names("irrelevance", "live_irrelevance"),
)
_SINGLE_TURN = Group.pooled("bfcl/single_turn", *(suite.name for suite in SINGLE_TURN))
_MULTI_TURN = Group.mean(
    "bfcl/multi_turn", "Mean of the four multi-turn suites", *(suite.name for suite in MULTI_TURN)
)
_MEMORY = Group.mean(
    "bfcl/memory", "Mean of the three memory backends", *(suite.name for suite in MEMORY)
)
_WEB_SEARCH = Group.mean(
    "bfcl/web_search", "Mean of with and without snippets", *(suite.name for suite in WEB_SEARCH)
)
_AGENTIC = Group.mean("bfcl/agentic", "Mean of web search and memory", _WEB_SEARCH, _MEMORY)
_OVERALL = Group.weighted(
    "bfcl",
    "The official overall score",
    (NON_LIVE, 10),
    (LIVE, 10),
    (_IRRELEVANCE, 10),
    (_MULTI_TURN, 30),
    (_AGENTIC, 40),
)

_PERCENTAGES = {
    "simple_python": 96.50,
    "simple_java": 60.00,
    "simple_javascript": 74.00,
    "multiple": 95.50,
    "parallel": 93.50,
    "parallel_multiple": 88.50,
    "live_simple": 86.43,
    "live_multiple": 78.16,
    "live_parallel": 87.50,
    "live_parallel_multiple": 75.00,
    "irrelevance": 85.83,
    "live_irrelevance": 83.60,
    "multi_turn_base": 81.00,
    "multi_turn_miss_func": 64.00,
    "multi_turn_miss_param": 58.00,
    "multi_turn_long_context": 70.50,
    "web_search_base": 84.00,
    "web_search_no_snippet": 85.00,
    "memory_kv": 70.97,
    "memory_vector": 72.90,
    "memory_rec_sum": 77.42,
    "simple": 76.83,
    "non_live": 88.58,
    "live": 79.79,
    "irrelevance_detection": 84.72,
    "multi_turn": 68.38,
    "web_search": 84.50,
    "memory": 73.76,
    "agentic": 79.13,
}
_FIRST_PLACE = Published(
    "Claude-Opus-4-5-20251101 (FC)",
    {"bfcl": 0.7747} | {f"bfcl/{name}": round(n / 100, 4) for name, n in _PERCENTAGES.items()},
    "The official leaderboard (ShishirPatil/gorilla, branch gh-pages, commit 8c24bd7), "
    "evaluated with release 2025.12.17",
)

BENCHMARK = Benchmark(
    "bfcl",
    "Berkeley Function Calling Leaderboard v4",
    suites=[*SINGLE_TURN, *MULTI_TURN, *MEMORY, *WEB_SEARCH, SQL, FORMAT_SENSITIVITY],
    groups=[
        *(_SIMPLE, NON_LIVE, LIVE, _IRRELEVANCE, _SINGLE_TURN),
        *(_MULTI_TURN, _MEMORY, _WEB_SEARCH, _AGENTIC, _OVERALL),
    ],
    published=[_FIRST_PLACE],
)
