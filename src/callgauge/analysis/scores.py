"""The score of each suite and group."""

import math
from collections import defaultdict

from msgspec import Struct

from callgauge.analysis import intervals
from callgauge.analysis.intervals import Estimate
from callgauge.core.episode import Episode
from callgauge.core.run import ErrorPolicy, Header, SuitePlan
from callgauge.core.suite import Group
from callgauge.core.verdict import Verdict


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
    metrics: dict[str, float] = {}
    """For a suite: the mean of each metric, over the episodes that have it."""
    tags: dict[str, float] = {}
    """For a suite: the mean score of the tasks with each tag."""


class _Means:
    def __init__(self) -> None:
        self.totals: dict[str, float] = defaultdict(float)
        self.counts: dict[str, int] = defaultdict(int)

    def add(self, name: str, value: float) -> None:
        self.totals[name] += value
        self.counts[name] += 1

    def means(self) -> dict[str, float]:
        return {name: self.totals[name] / count for name, count in sorted(self.counts.items())}


class _Suite:
    def __init__(self, plan: SuitePlan) -> None:
        self.plan = plan
        self.scored = self.errors = 0
        self.metrics, self.tags = _Means(), _Means()
        self._units: dict[tuple[str, str, int], tuple[float, float | None]] = {}
        """The score and strict score of each task, or of each cluster where those are scored."""

    @property
    def counted(self) -> int:
        return len(self._units)

    def count(self, episode: Episode, verdict: Verdict) -> None:
        unit = (episode.cluster, "" if self.plan.by_cluster else episode.task, episode.trial)
        score, strict = verdict.score, verdict.strict
        if earlier := self._units.get(unit):
            score = min(score, earlier[0])
            strict = None if strict is None or earlier[1] is None else min(strict, earlier[1])
        self._units[unit] = (score, strict)
        for name, value in verdict.metrics.items():
            self.metrics.add(name, value)
        for tag in episode.tags:
            self.tags.add(tag, verdict.score)

    def estimate(self) -> Estimate:
        clusters = _Means()
        for (cluster, _, _), (score, _) in self._units.items():
            clusters.add(cluster, score)
        return intervals.clustered([(clusters.totals[c], n) for c, n in clusters.counts.items()])

    def strict(self) -> float | None:
        known = [strict for _, strict in self._units.values() if strict is not None]
        return math.fsum(known) / self.counted if known else None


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
            suite.count(episode, verdict)
        else:
            suite.errors += 1
            if self._policy == "zero":
                suite.count(episode, Verdict(0.0))

    def scores(self) -> dict[str, Score]:
        estimates = {
            name: suite.estimate() for name, suite in self._suites.items() if suite.counted
        }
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
            metrics={} if group else parts[0].metrics.means(),
            tags={} if group else parts[0].tags.means(),
        )


def _strict(parts: list[_Suite], weights: dict[str, float]) -> float | None:
    shares = [(weights[part.plan.name], part.strict()) for part in parts]
    if any(strict is None for _, strict in shares):
        return None
    return math.fsum(w * (strict or 0) for w, strict in shares) / math.fsum(weights.values())
