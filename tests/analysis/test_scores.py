import pytest

from callgauge.analysis.summary import summarise
from callgauge.core.suite import Group
from callgauge.core.verdict import Selection, Verdict
from tests.support.runs import episode, header, passing, played

BOTH = (Group.weighted("toy/both", "Three to one", ("toy/a", 3), ("toy/b", 1)),)


def scores(episodes, **fields):
    return summarise("run", header(episodes, **fields), episodes).scores


def test_pass_rates_are_the_chances_over_all_choices_of_k_trials():
    trials = [[1, 1, 1], [1, 0, 0], [0, 0, 0], [1, 1, 0]]
    some = [
        episode("toy/a", task, float(score), trial)
        for task, own in enumerate(trials)
        for trial, score in enumerate(own)
    ]
    found = scores(some + [episode("toy/b", 0, 1.0, trial) for trial in range(3)], groups=BOTH)
    assert found["toy/a"].pass_at_k == pytest.approx({1: 1 / 2, 2: 2 / 3, 3: 3 / 4})
    assert found["toy/a"].pass_hat_k == pytest.approx({1: 1 / 2, 2: 1 / 3, 3: 1 / 4})
    assert found["toy/both"].pass_hat_k[3] == pytest.approx(3 / 4 * 1 / 4 + 1 / 4)
    assert scores(passing(1, 2))["toy/many"].pass_at_k == {}


def test_needless_calls_count_against_the_precision_of_a_group():
    def chose(suite, *counts):
        return episode(suite, 0, 0.0, verdict=Verdict(0.0, selection=Selection(*counts)))

    found = scores([chose("toy/a", 1, 2, 4), chose("toy/b", 0, 3, 0)], groups=BOTH)
    assert (found["toy/a"].precision, found["toy/a"].recall) == (1 / 2, 1 / 4)
    assert (found["toy/b"].precision, found["toy/b"].recall) == (None, None)
    assert (found["toy/both"].precision, found["toy/both"].recall) == (1 / 5, 1 / 4)


def test_floor_ceiling_and_the_score_without_defects_follow_the_weights():
    episodes = passing(2, 4, suite="toy/a") + passing(1, 1, suite="toy/b")
    plan = {"defects": {"a_3": "Broken."}, "floor": 0.25, "ceiling": 0.75}
    found = scores(episodes, groups=BOTH, plan=plan)
    assert found["toy/a"].without_defects == pytest.approx(2 / 3)
    assert found["toy/b"].without_defects is None
    both = found["toy/both"]
    assert (both.floor, both.ceiling, both.without_defects) == pytest.approx((0.25, 0.75, 0.75))


def test_a_cost_is_known_only_if_every_reply_has_one_and_includes_prerequisites():
    priced = played([1.0, 0.0], cost=0.5)
    before = episode("toy/many", 7, 1.0, cost=1.0, is_scored=False, verdict=None)
    whole, partly = (
        summarise("run", header(some), some).per_episode["toy/many"]
        for some in ([*priced, before], [*priced, episode("toy/many", 2, 1.0)])
    )
    assert whole.cost == 1.0
    assert (partly.cost, partly.seconds) == (None, 1.0)
