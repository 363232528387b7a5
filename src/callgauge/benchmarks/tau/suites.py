"""The two domains as suites."""

import functools
import json
from collections.abc import Sequence

import msgspec

from callgauge.benchmarks.prompts import WHICH_PROMPTS, Origin, choose
from callgauge.benchmarks.tau import prompts, toolkit
from callgauge.benchmarks.tau.airline import Airline
from callgauge.benchmarks.tau.disputes import DISPUTES
from callgauge.benchmarks.tau.environment import STOP, Conversation, World
from callgauge.benchmarks.tau.retail import Retail
from callgauge.benchmarks.upstream import taubench
from callgauge.benchmarks.upstream.taubench import Domain, Problem
from callgauge.calls import Call, native
from callgauge.core.chat import Message, Mode, Role
from callgauge.core.environment import Context, Environment
from callgauge.core.suite import (
    Benchmark,
    Group,
    Option,
    Published,
    Script,
    Suite,
    Task,
    content_hash,
)
from callgauge.core.verdict import HASTY_STOP

SCORER = "1"
"""Raise this with any change that can alter a request or a verdict."""

# The tasks that an agent passes by doing nothing, and those that only a judge keeps it from.
_IDLE = {
    "airline": (0, 1, 2, 4, 5, 6, 9, 10, 13, 26, 27, 28, 31, 34, 36, 38, 41, 43, *range(45, 50)),
    "retail": (10, 12, 25, 50, 57, 65),
}
_IDLE_UNJUDGED = (24, 62, 67, 68, 105)

_BUILT_IN = "tau-bench's agent had a built-in instruction in place of the official one."
_UNJUDGED = (
    "It ran without a judge, so its score is an upper bound: the assertions of 40 tasks "
    "were taken as met. `callgauge rescore RUN --judge-model M` checks them."
)


class DomainSuite(Suite[Problem]):
    modes = ("fc",)
    needs = ("user",)
    capability = "agentic"
    has_gold = True
    excuses = HASTY_STOP
    takes = (WHICH_PROMPTS, Option("split", "Which tasks", ("base", "train", "test"), "base"))

    def __init__(self, domain: Domain, size: int, about: str, uses: tuple[Role, ...] = ()) -> None:
        self.name, self.about, self.uses = f"tau/{domain}", about, uses
        self._domain, self._all_ids = domain, [str(number) for number in range(size)]
        self.disputes = DISPUTES.get(self.name, {})
        self.configured()

    def configured(self) -> None:
        is_whole = self._split == "base"
        self._ids = self._all_ids if is_whole else _splits(self._domain)[self._split]
        idle = (*_IDLE[self._domain], *(_IDLE_UNJUDGED if self.run_setup.absent else ()))
        self.size = len(self._ids)
        self.floor = sum(str(number) in self._ids for number in idle) / self.size

    @property
    def _split(self) -> str:
        return str(self.option("split"))

    @functools.cached_property
    def _origin(self) -> Origin:
        return choose(self.option("prompts"), "tau-bench", prompts.SOURCES)

    def caveats(self, mode: Mode) -> Sequence[str]:
        split = self._split
        applying = {
            _BUILT_IN: self._origin == "builtin",
            _UNJUDGED: self.run_setup.absent,
            f"tau-bench ran on its {split} split. Official scores are for all tasks.": (
                split != "base"
            ),
        }
        return [text for text, applies in applying.items() if applies]

    def tasks(self, mode: Mode) -> Sequence[Task[Problem]]:
        # Whatever must be fetched is fetched before an episode needs it.
        _world(self._domain, self._origin)
        prompts.guidelines()
        held_out = _splits(self._domain)["test"]
        return [
            Task(
                problem.id,
                problem,
                content_hash(msgspec.json.encode(problem)),
                cluster=problem.id,
                tags=("test" if problem.id in held_out else "train",),
            )
            for problem in taubench.problems(self._domain)
            if problem.id in self._ids
        ]

    def fingerprint(self) -> dict[str, str]:
        found = {"data": taubench.data_hash(self._domain), "prompts": self._origin}
        return found | {"split": self._split, "scorer": SCORER}

    def environment(self, task: Task[Problem], context: Context) -> Environment:
        return Conversation(_world(self._domain, self._origin), task.data, context)

    def gold(self, task: Task[Problem], mode: Mode) -> Script:
        criteria = task.data.evaluation_criteria
        calls = (native.write(Call(action.name, action.arguments)) for action in criteria.actions)
        closing = " ".join(["That is done.", *(criteria.communicate_info or ())])
        agent = [Message("assistant", tool_calls=(call,)) for call in calls]
        user = [task.data.user_scenario.instructions.reason_for_call, f"Thank you. {STOP}"]
        return Script(
            [*agent, Message("assistant", closing)], [Message("assistant", text) for text in user]
        )


@functools.cache
def _world(domain: Domain, origin: Origin) -> World:
    kind = Retail if domain == "retail" else Airline
    tables = toolkit.load(kind, taubench.data(domain, "db.json"))
    return World(kind, tables, taubench.tools(domain), prompts.agent(domain, origin))


def _splits(domain: Domain) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = json.loads(taubench.data(domain, "split_tasks.json"))
    return splits


_BOARD = "tau-bench's leaderboard, August 2026: version 1.0.1, pass^1, with gpt-5.2 as the user"

BENCHMARK = Benchmark(
    "tau",
    "tau-bench 1.0.1: customer service by a policy, with a simulated customer",
    suites=[
        DomainSuite("retail", 114, "Cancel, change, return and exchange orders", uses=("judge",)),
        DomainSuite("airline", 50, "Book, change and cancel flights"),
    ],
    groups=[Group.pooled("tau", "tau/retail", "tau/airline")],
    published=[
        Published(model, {"tau/airline": airline, "tau/retail": retail}, _BOARD)
        for model, airline, retail in (
            ("Claude Opus 4.5", 0.840, 0.796),
            ("GPT-5.2, high reasoning", 0.830, 0.816),
            ("Qwen3.5-397B-A17B", 0.815, 0.844),
            ("Claude Sonnet 4.5", 0.720, 0.724),
            ("GPT-5.2, no reasoning", 0.525, 0.750),
        )
    ],
)
