"""A paired test that may be looked at after every task.

Some gamblers each stake a fixed share of their wealth on the candidate, task after task, and as
many on the baseline. Between equal models every bet is fair, so by Ville's inequality the mean
wealth of one side ever reaches 40 with a chance of at most 2.5%.

There is no correction for a finite list of tasks. It would take one noisy run for the truth.
"""

import math
from collections import Counter
from collections.abc import Iterable

from callgauge.analysis.paired import Interval, edge
from callgauge.core.run import Direction

_STAKES = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
_GOAL = 40 * len(_STAKES)


class SequentialTest:
    """Takes independent differences, from -1 to 1, in an order that does not depend on them."""

    def __init__(self) -> None:
        self.verdict: Direction = "undecided"
        """Once decided, it stays."""
        self._seen: Counter[float] = Counter()
        self._decisive: Counter[float] = Counter()
        self._for = self._against = [1.0] * len(_STAKES)

    def add(self, difference: float) -> None:
        self._seen[difference] += 1
        if difference and self.verdict == "undecided":
            self._for = _bet(self._for, difference)
            self._against = _bet(self._against, -difference)
            if max(sum(self._for), sum(self._against)) > _GOAL:
                self.verdict = "better" if sum(self._for) > _GOAL else "worse"
                self._decisive = self._seen.copy()

    def interval(self) -> Interval:
        """Valid whenever the run stopped. It agrees with the verdict, whatever came after that."""
        now = _interval(self._seen)
        if now.verdict == self.verdict:
            return now
        then = _interval(self._decisive)
        return Interval(
            now.difference, min(then.low, now.difference), max(then.high, now.difference)
        )


def _bet(wealth: list[float], outcome: float) -> list[float]:
    return [held * (1 + stake * outcome) for held, stake in zip(wealth, _STAKES, strict=True)]


def _interval(seen: Counter[float]) -> Interval:
    mean = math.fsum(value * times for value, times in seen.items()) / seen.total()
    mirrored = [(-value, times) for value, times in seen.items()]
    low = edge(mean, -1, lambda shift: _is_above(seen.items(), shift))
    high = edge(mean, 1, lambda shift: _is_above(mirrored, -shift))
    return Interval(mean, low, high)


def _is_above(seen: Iterable[tuple[float, int]], shift: float) -> bool:
    """Whether betting that the mean exceeds `shift` has paid. No bet can lose all that is held."""
    worst = max(1 + shift, 1e-12)
    outcomes = [((value - shift) / worst, times) for value, times in seen]
    logs = (sum(n * math.log1p(stake * outcome) for outcome, n in outcomes) for stake in _STAKES)
    return sum(math.exp(min(log, 100)) for log in logs) > _GOAL
