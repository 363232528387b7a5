"""What repeated trials say about reliability. Both estimates are unbiased."""

import math
from collections import Counter
from collections.abc import Iterable


def pass_rates(tasks: Iterable[tuple[int, int]]) -> tuple[dict[int, float], dict[int, float]]:
    """pass@k and pass^k, from each task's passes and trials, for each k that all tasks reach.

    They are the chances that at least one of k trials passes, and that all k do.
    """
    alike = Counter(tasks)
    most = min((trials for _, trials in alike), default=0)

    def chance(k: int, of_passing: bool) -> float:
        """That k trials all pass, or all fail."""
        chances = (
            times * math.comb(passes if of_passing else trials - passes, k) / math.comb(trials, k)
            for (passes, trials), times in alike.items()
        )
        return math.fsum(chances) / alike.total()

    draws = range(1, most + 1) if most > 1 else ()
    return {k: 1 - chance(k, False) for k in draws}, {k: chance(k, True) for k in draws}
