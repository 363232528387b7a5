"""The two overall scores, and what the environments share."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.analysis.summary import summarise
from callgauge.api.suites import list_suites
from callgauge.benchmarks import find_suite, find_suites
from callgauge.benchmarks.agentbench import history
from callgauge.core.chat import Message
from callgauge.core.episode import Ending, Episode
from callgauge.core.run import Header, ModelSpec, Settings, SuitePlan
from callgauge.core.verdict import Verdict
from callgauge.report.summary import render
from callgauge.runs.plan import _wanted_mode, groups_of

FIVE = ("alfworld", "db", "kg", "os", "webshop")
EIGHT = ("os", "db", "kg", "card_game", "puzzles", "alfworld", "webshop", "mind2web")


def summary(mode, percentages, caveat_in=None):
    """Of a run with one task a suite, which scores that percentage."""
    settings = Settings(("agentbench",), {"agent": ModelSpec("openai/m")})
    plans, episodes = [], []
    for name, percentage in percentages.items():
        suite, caveats = f"agentbench/{name}", ("Our own selection.",) * (name == caveat_in)
        plans.append(SuitePlan(suite, (mode,), 1, 1, 1, {}, caveats=caveats))
        task = {"task": "t", "trial": 0, "task_hash": "", "cluster": "t", "mode": mode}
        verdict = Verdict(percentage / 100, finish="completed")
        episodes.append(Episode(suite=suite, ending=Ending.FINISHED, verdict=verdict, **task))
    header = Header("", "", settings, tuple(plans), groups_of(settings, plans))
    return summarise("r", header, episodes)


@pytest.mark.parametrize(
    ("row", "published"),
    [((73.6, 70.1, 63.4, 45.3, 34.6), 57.4), ((94.5, 70.4, 77.0, 51.7, 58.6), 70.4)],
)
def test_the_function_calling_mean_gives_the_published_rows(row, published):
    overall = summary("fc", dict(zip(FIVE, row, strict=True))).scores["agentbench/fc"]
    assert (round(100 * overall.score, 1), overall.comparable) == (published, True)


@pytest.mark.parametrize(
    ("row", "published"),
    [
        ((42.4, 32.0, 58.8, 74.5, 16.6, 78.0, 61.1, 29.0), 4.01),
        ((32.6, 36.7, 25.9, 33.7, 10.5, 16.0, 64.1, 20.0), 2.32),
    ],
)
def test_the_paper_s_score_gives_the_published_rows(row, published):
    found = summary("prompt", dict(zip(EIGHT, row, strict=True)), caveat_in="mind2web")
    figure, low, high = found.scores["agentbench/paper"].scaled
    assert round(figure, 2) == published and low < figure < high
    assert "agentbench/fc" not in found.scores
    printed = "\n".join(map(str, render(found, "r")))
    assert f"agentbench/paper: {published} (95% interval" in printed
    assert "agentbench/paper is not comparable" in printed
    assert "agentbench/os, finish reasons: completed 1." in printed


def test_there_is_no_overall_score_without_all_of_its_parts():
    assert "agentbench/fc" not in summary("fc", dict.fromkeys(FIVE[1:], 50)).scores


def test_the_benchmark_s_name_stands_for_the_eight_test_suites():
    assert {s.name for s in find_suites(["agentbench"])} == {f"agentbench/{n}" for n in EIGHT}


def test_a_group_is_listed_with_the_tasks_of_its_own_protocol():
    sizes = {one.name: one.tasks for one in list_suites()}
    paper = [suite.configure(mode="prompt").size for suite in find_suites(["agentbench/paper"])]
    assert sizes["agentbench/paper"] == sum(paper) == 1091


def test_the_paper_s_group_brings_its_own_mode():
    def mode(name):
        return _wanted_mode(find_suite("agentbench/db"), Settings((name,), {}))

    assert (mode("agentbench/paper"), mode("agentbench")) == ("prompt", None)


def test_segments():
    assert history.segments("abcdefg abcdefgh,\n12\t中文") == 1 + 2 + 1 + 2 + 1 + 1


def conversation(sizes):
    return [Message("assistant" if n % 2 else "user", "." * size) for n, size in enumerate(sizes)]


def test_a_history_is_cut_at_3500_segments_and_before_an_agent_s_turn():
    assert history.cut(fits := conversation([1000, 1000, 1499])) == tuple(fits)
    first, *kept = history.cut(long := conversation([1000, 1000, 500, 500, 500]))
    assert first.content.endswith(".\n\n[NOTICE] 2 messages are omitted.")
    assert kept == long[3:]


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=9).filter(lambda sizes: len(sizes) % 2))
def test_a_cut_history_still_takes_turns(sizes):
    roles = [message.role for message in history.cut(conversation(sizes))]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]
