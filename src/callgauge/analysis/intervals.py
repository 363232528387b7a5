"""95% intervals for mean scores."""

import math
from collections.abc import Collection, Iterable

from msgspec import Struct

Z = 1.959963984540054


class Estimate(Struct, frozen=True):
    mean: float
    low: float
    high: float


def wilson(mean: float, size: float) -> Estimate:
    """Wilson's interval, which unlike the normal one holds up for few tasks and extreme scores."""
    pull = Z * Z / size
    centre = (mean + pull / 2) / (1 + pull)
    half = Z * math.sqrt(mean * (1 - mean) / size + pull / (4 * size)) / (1 + pull)
    return Estimate(mean, 0.0 if mean == 0 else centre - half, 1.0 if mean == 1 else centre + half)


def clustered(clusters: Collection[tuple[float, int]]) -> Estimate:
    """The mean of scores that come in clusters, each given as its total and its count.

    Trials of one task agree more than different tasks do, so they count for less: the interval is
    Wilson's for the number of independent tasks that would give the same variance. That number
    is at most the episodes'. Where the clusters show no variance, it is the clusters'.
    """
    episodes = sum(size for _, size in clusters)
    mean = min(math.fsum(total for total, _ in clusters) / episodes, 1.0)
    variance = sum((total - mean * size) ** 2 for total, size in clusters) / episodes**2
    effective = mean * (1 - mean) / variance if variance > 1e-15 else len(clusters)
    return wilson(mean, min(effective, episodes))


def weighted(parts: Iterable[tuple[float, Estimate]]) -> Estimate:
    """The weighted mean of independent estimates, with their margins added in squares (MOVER)."""
    parts = list(parts)
    total = math.fsum(weight for weight, _ in parts)
    mean = math.fsum(weight * part.mean for weight, part in parts) / total
    below = math.hypot(*(weight * (part.mean - part.low) for weight, part in parts)) / total
    above = math.hypot(*(weight * (part.high - part.mean) for weight, part in parts)) / total
    return Estimate(mean, max(mean - below, 0.0), min(mean + above, 1.0))
