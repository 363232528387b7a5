import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.analysis.intervals import Estimate, clustered, weighted


def bounds(estimate):
    return pytest.approx((estimate.mean, estimate.low, estimate.high), abs=6e-5)


def test_wilson_gives_newcombes_worked_examples():
    assert bounds(Estimate(81 / 263, 263)) == (81 / 263, 0.2553, 0.3662)
    assert bounds(Estimate(0, 20)) == (0, 0, 0.1611)
    assert bounds(Estimate(1 / 29, 29)) == (1 / 29, 0.0061, 0.1718)


@given(st.integers(0, 60), st.integers(1, 60), st.integers(1, 5))
def test_repeating_the_same_results_adds_no_certainty(passed, failed, trials):
    plain = Estimate(passed / (passed + failed), passed + failed)
    repeated = clustered([(trials, trials)] * passed + [(0, trials)] * failed)
    assert bounds(repeated) == (plain.mean, plain.low, plain.high)


clusters = st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=4), min_size=1, max_size=20)


@given(st.lists(st.tuples(st.floats(0.01, 10), clusters), min_size=1, max_size=4))
def test_an_interval_holds_its_mean_and_stays_within_bounds(parts):
    estimates = [(w, clustered([(sum(c), len(c)) for c in part])) for w, part in parts]
    for estimate in (weighted(estimates), *(one for _, one in estimates)):
        assert 0 <= estimate.low <= estimate.high <= 1
        assert estimate.low - 1e-12 <= estimate.mean <= estimate.high + 1e-12
        assert estimate.high > estimate.low


def coverage(draw, truth, rounds=600):
    rng = random.Random(0)
    estimates = [draw(rng) for _ in range(rounds)]
    return sum(estimate.low <= truth <= estimate.high for estimate in estimates) / rounds


def suite(rng, score, tasks, trials=1):
    """Tasks differ in difficulty, so trials of one task are alike."""
    chances = (rng.betavariate(score, 1 - score) for _ in range(tasks))
    return clustered([(sum(rng.random() < p for _ in range(trials)), trials) for p in chances])


def test_intervals_with_trials_cover_the_truth():
    grid = [(score, tasks) for score in (0.1, 0.5, 0.9) for tasks in (20, 100)]
    covered = [coverage(lambda rng, s=s, n=n: suite(rng, s, n, trials=4), s) for s, n in grid]
    assert min(covered) > 0.92
    assert 0.94 < sum(covered) / len(covered) < 0.975


@pytest.mark.parametrize("sizes", [(5, 5, 5, 5), (20, 20, 20, 20), (200, 50, 100, 16)])
@pytest.mark.parametrize(
    "scores", [(0.9, 0.6, 0.7, 0.95), (0.95, 0.95, 0.9, 0.97), (0.99, 0.5, 0.99, 0.99)]
)
def test_intervals_of_groups_cover_the_truth(sizes, scores):
    weights = (0.4, 0.1, 0.25, 0.25)

    def draw(rng):
        parts = (suite(rng, score, size) for score, size in zip(scores, sizes, strict=True))
        return weighted(zip(weights, parts, strict=True))

    truth = math.fsum(weight * score for weight, score in zip(weights, scores, strict=True))
    assert coverage(draw, truth) > 0.925
