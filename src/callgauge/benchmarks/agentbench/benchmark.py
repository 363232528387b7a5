"""The environments, and the two overall scores."""

from msgspec.structs import replace

from callgauge.benchmarks.agentbench.alfworld import suites as alfworld
from callgauge.benchmarks.agentbench.card_game import suites as card_game
from callgauge.benchmarks.agentbench.db import suites as db
from callgauge.benchmarks.agentbench.kg import suites as kg
from callgauge.benchmarks.agentbench.machine import examine
from callgauge.benchmarks.agentbench.mind2web import suites as mind2web
from callgauge.benchmarks.agentbench.puzzles import suites as puzzles
from callgauge.benchmarks.agentbench.shell import suites as shell
from callgauge.benchmarks.agentbench.webshop import suites as webshop
from callgauge.core.suite import Benchmark, Group, Published

_PARTS = (shell, db, kg, card_game, puzzles, alfworld, webshop, mind2web)
_FC_PARTS = ("alfworld", "db", "kg", "os", "webshop")
_DIVISORS = {
    "os": 10.8,
    "db": 13.0,
    "kg": 13.9,
    "card_game": 12.0,
    "puzzles": 3.5,
    "alfworld": 13.0,
    "webshop": 30.7,
    "mind2web": 11.6,
}
"""The paper's overall score is the mean of each percentage over its divisor."""

FC = replace(
    Group.mean(
        "agentbench/fc",
        "Function calling: the mean success rate of five environments",
        *(f"agentbench/{name}" for name in _FC_PARTS),
    ),
    mode="fc",
)

PAPER = replace(
    Group.weighted(
        "agentbench/paper",
        "The paper's text protocol: the weighted score of eight environments",
        *((f"agentbench/{name}", 1 / divisor) for name, divisor in _DIVISORS.items()),
    ),
    mode="prompt",
    scale=sum(100 / divisor for divisor in _DIVISORS.values()) / len(_DIVISORS),
)

BENCHMARK = Benchmark(
    "agentbench",
    "AgentBench: a shell, SQL, a knowledge graph, a house, a shop, games and web pages",
    suites=[suite for part in _PARTS for suite in part.SUITES],
    groups=[FC, PAPER],
    examine=examine,
    published=[
        Published(model, {FC.name: score}, "AgentBench's leaderboard, function calling")
        for model, score in (("AgentRL 32B", 0.704), ("Claude Sonnet 4", 0.574))
    ],
)
