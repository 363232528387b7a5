"""The score of each suite and group."""

import math
from collections import defaultdict

from msgspec import Struct

from callgauge.analysis import intervals
from callgauge.analysis.intervals import Estimate
from callgauge.core.episode import Episode
from callgauge.core.run import ErrorPolicy, Header, SuitePlan
from callgauge.core.suite import Group


class Score(Struct, frozen=True, kw_only=True):
    score: float | None
    """None when nothing was scored, or when a part of a group is missing."""
    low: float | None
    high: float | None
    strict: float | None
    scored: int
    planned: int
    errors: int
    sample: bool
    """Whether the run plays only some of the tasks."""
    official: bool = True
    """False for a group that its benchmark has no formula for."""
    rule: str | None = None
    """For a group: how its score is made."""
    missing: tuple[str, ...] = ()
    """For a group: the parts that have no score."""


class _Suite:
    def __init__(self, plan: SuitePlan) -> None:
        self.plan = plan
        self.scored = self.errors = 0
        self.totals: dict[str, float] = defaultdict(float)
        self.sizes: dict[str, int] = defaultdict(int)
        self.strict_total: float | None = None

    @property
    def counted(self) -> int:
        return sum(self.sizes.values())

    def count(self, cluster: str, score: float, strict: float | None) -> None:
        self.totals[cluster] += score
        self.sizes[cluster] += 1
        if strict is not None:
            self.strict_total = (self.strict_total or 0.0) + strict

    def estimate(self) -> Estimate:
        return intervals.clustered([(self.totals[name], size) for name, size in self.sizes.items()])


class Scoreboard:
    """Takes episodes one at a time, so that no run is too large for it."""

    def __init__(self, header: Header) -> None:
        self._suites = {plan.name: _Suite(plan) for plan in header.suites}
        self._groups = header.groups
        self._policy: ErrorPolicy | None = header.errors

    def add(self, episode: Episode) -> None:
        suite = self._suites[episode.suite]
        if verdict := episode.verdict:
            suite.scored += 1
            suite.count(episode.cluster, verdict.score, verdict.strict)
        else:
            suite.errors += 1
            if self._policy == "zero":
                suite.count(episode.cluster, 0.0, None)

    def scores(self) -> dict[str, Score]:
        estimates = {name: suite.estimate() for name, suite in self._suites.items() if suite.sizes}
        suites = {name: self._score({name: 1.0}, estimates) for name in self._suites}
        return suites | {g.name: self._score(g.weights, estimates, g) for g in self._groups}

    def _score(
        self, weights: dict[str, float], estimates: dict[str, Estimate], group: Group | None = None
    ) -> Score:
        parts = [self._suites[name] for name in weights if name in self._suites]
        missing = tuple(name for name in weights if name not in estimates)
        estimate = strict = None
        if not missing:
            if group and not group.official:
                weights = {part.plan.name: part.counted for part in parts}
            estimate = intervals.weighted((weights[name], estimates[name]) for name in weights)
            strict = _strict(parts, weights)
        return Score(
            score=estimate.mean if estimate else None,
            low=estimate.low if estimate else None,
            high=estimate.high if estimate else None,
            strict=strict,
            scored=sum(part.scored for part in parts),
            planned=sum(part.plan.episodes for part in parts),
            errors=sum(part.errors for part in parts),
            sample=any(part.plan.tasks < part.plan.size for part in parts),
            official=group.official if group else True,
            rule=group.about if group else None,
            missing=missing if group else (),
        )


def _strict(parts: list[_Suite], weights: dict[str, float]) -> float | None:
    if any(part.strict_total is None for part in parts):
        return None
    shares = (weights[part.plan.name] * ((part.strict_total or 0) / part.counted) for part in parts)
    return math.fsum(shares) / math.fsum(weights.values())
