"""Whether the intervals and the gate keep their promises, by seeded simulation."""

import itertools
import random
import statistics

import rig

from callgauge.analysis.intervals import Estimate, clustered, weighted
from callgauge.analysis.paired import Paired
from callgauge.analysis.sequential import SequentialTest

SIZES = (10, 30, 100, 400)
SCORES = (0.05, 0.2, 0.5, 0.8, 0.95)
GATE_SIZES = (30, 100, 400, 1390)
ROUNDS = 2000
WEIGHTS = (0.4, 0.35, 0.25)

rng = random.Random(0)


def suite(tasks: int, score: float, trials: int = 1) -> Estimate:
    """Tasks differ in difficulty, so trials of one task are alike."""
    chances = (
        [score] * tasks
        if trials == 1
        else [rng.betavariate(score, 1 - score) for _ in range(tasks)]
    )
    return clustered([(sum(rng.random() < p for _ in range(trials)), trials) for p in chances])


def group(tasks: int, score: float) -> Estimate:
    """Suites of unlike sizes and scores, whose weighted mean is `score`."""
    step = min(score, 1 - score)
    parts = (
        suite(tasks // 2, score + step / 2),
        suite(tasks, score),
        suite(tasks, score - 0.8 * step),
    )
    return weighted(zip(WEIGHTS, parts, strict=True))


def coverages() -> dict[str, list[float]]:
    kinds = {"a suite": suite, "4 trials": lambda n, p: suite(n, p, 4), "a weighted group": group}
    return {
        name: [
            statistics.fmean(
                e.low <= score <= e.high for e in (draw(n, score) for _ in range(ROUNDS))
            )
            for n, score in itertools.product(SIZES, SCORES)
        ]
        for name, draw in kinds.items()
    }


def false_alarms(tasks: int) -> tuple[float, float]:
    """Without and with early stopping. A run that does not stop gets the usual test at its end."""
    plain = early = 0
    for _ in range(ROUNDS):
        differences = rng.choices((1, -1, 0), (0.05, 0.05, 0.9), k=tasks)
        shares = (differences.count(sign) / tasks for sign in (1, -1))
        at_end, test = Paired(*shares, tasks).interval().verdict, SequentialTest()
        for difference in differences:
            test.add(difference)
        plain += at_end == "worse"
        early += (at_end if test.verdict == "undecided" else test.verdict) == "worse"
    return plain / ROUNDS, early / ROUNDS


def main() -> None:
    targets = []
    for name, covered in coverages().items():
        mean = statistics.fmean(covered)
        text = f"{name}: covers {mean:.1%} on average and {min(covered):.1%} at worst; at least 94%"
        targets.append((text, mean >= 0.94))
    for tasks in GATE_SIZES:
        plain, early = false_alarms(tasks)
        text = f"{tasks} tasks: the gate fires {plain:.1%}, {early:.1%} with stopping; at most 5%"
        targets.append((text, max(plain, early) <= 0.05))
    rig.report(*targets)


if __name__ == "__main__":
    main()
