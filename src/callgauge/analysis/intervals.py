"""95% intervals for mean scores.

Each is Wilson's interval, which holds up for few tasks and extreme scores, taken at the number of
independent tasks that the data is worth.
"""

import math
from collections.abc import Collection, Iterable

from msgspec import Struct

Z = 1.959963984540054

_DOUBT = 4
"""A few clusters say little about how alike their episodes are. So this many are imagined beside
them whose episodes are all alike, the worst case."""


class Estimate(Struct, frozen=True):
    mean: float
    size: float
    """The number of independent tasks that would tell as much."""

    @property
    def low(self) -> float:
        return self._bound(-1) if self.mean > 0 else 0.0

    @property
    def high(self) -> float:
        return self._bound(+1) if self.mean < 1 else 1.0

    def _bound(self, side: int) -> float:
        pull = Z * Z / self.size
        margin = Z * math.sqrt((self.mean * (1 - self.mean) + pull / 4) / self.size)
        return min(max((self.mean + pull / 2 + side * margin) / (1 + pull), 0.0), 1.0)


def clustered(clusters: Collection[tuple[float, int]]) -> Estimate:
    """The mean of scores that come in clusters, each given as its total and its count.

    Trials of one task agree more than different tasks do, so they count for less.
    """
    episodes = sum(count for _, count in clusters)
    mean = min(math.fsum(total for total, _ in clusters) / episodes, 1.0)
    return Estimate(mean, min(effective_size(clusters, mean * (1 - mean)), episodes))


def effective_size(clusters: Collection[tuple[float, int]], spread: float) -> float:
    """How many independent values of variance `spread` would fix the mean as well as these do."""
    values = sum(count for _, count in clusters)
    mean = math.fsum(total for total, _ in clusters) / values
    worst = sum(count**2 for _, count in clusters) / values**2
    variance = math.fsum((total - mean * count) ** 2 for total, count in clusters) / values**2
    seen = variance / spread if spread > 0 else worst
    return (len(clusters) + _DOUBT) / (len(clusters) * seen + _DOUBT * worst)


def weighted(parts: Iterable[tuple[float, Estimate]]) -> Estimate:
    """The weighted mean of independent estimates."""
    parts = list(parts)
    total = math.fsum(weight for weight, _ in parts)
    mean = math.fsum(weight * part.mean for weight, part in parts) / total
    # Half a pass and half a failure are added to each part, so that none seems free of variance.
    eased = [(w / total, (p.mean * p.size + 0.5) / (p.size + 1), p.size) for w, p in parts]
    centre = sum(share * score for share, score, _ in eased)
    variance = sum(share**2 * score * (1 - score) / size for share, score, size in eased)
    # Each of these two sizes is too bold in some cases, and no case was found where both are.
    by_weights = 1 / sum(share**2 / size for share, _, size in eased)
    return Estimate(mean, min(by_weights, centre * (1 - centre) / variance))
