"""The real tasks: their counts, the baselines, the aggregation, and the official verdicts."""

import gzip
import json

import pytest

import callgauge
from callgauge.benchmarks.bfcl import BENCHMARK
from tests.support import write_lines

SUITES = {suite.name: suite for suite in BENCHMARK.suites}
GROUPS = {group.name: group for group in BENCHMARK.groups}


def test_the_declared_sizes_are_the_real_ones(bfcl):
    sizes = {name: len({task.id for task in suite.tasks("fc")}) for name, suite in SUITES.items()}
    assert sizes == {name: suite.size for name, suite in SUITES.items()}
    assert sum(sizes[name] for name in GROUPS["bfcl/single_turn"].weights) == 3641


def test_the_formulas_reproduce_a_published_row():
    """Claude-Opus-4-5-20251101 (FC) on the official leaderboard."""
    published = {
        "simple_python": 96.5,
        "simple_java": 60,
        "simple_javascript": 74,
        "multiple": 95.5,
        "parallel": 93.5,
        "parallel_multiple": 88.5,
        "live_simple": 22300 / 258,
        "live_multiple": 82300 / 1053,
        "live_parallel": 1400 / 16,
        "live_parallel_multiple": 1800 / 24,
        "irrelevance": 85.83,
        "live_irrelevance": 83.6,
        "multi_turn": 68.38,
        "agentic": 79.13,
    }
    expected = {"/simple": 76.83, "/non_live": 88.58, "/live": 79.79, "": 77.47}
    for name, score in (expected | {"/irrelevance_detection": 84.72}).items():
        weights = GROUPS[f"bfcl{name}"].weights
        total = sum(share * published[suite[5:]] for suite, share in weights.items())
        assert total == pytest.approx(score, abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_gold_passes_every_task_but_the_known_defects(bfcl, mode):
    run = callgauge.run("bfcl/single_turn", "baseline/gold", mode=mode)
    failed = {one.task for one in run.episodes() if not (one.passed and one.verdict.strict)}
    assert failed == {task for suite in SUITES.values() for task in suite.defects}
    assert run.summary.episodes.scored == 3641


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_silence_passes_only_where_no_call_is_wanted(bfcl, mode):
    scores = callgauge.run("bfcl/single_turn", "baseline/silent", mode=mode, limit=20).scores
    for name, suite in SUITES.items():
        assert scores[name].score == scores[name].strict == (suite.category.expects == "no call")


def test_there_is_no_overall_score_while_parts_are_missing(bfcl):
    scores = callgauge.run("bfcl", "baseline/gold", limit=1).scores
    assert scores["bfcl"].score is None
    assert scores["bfcl"].missing == ("bfcl/multi_turn", "bfcl/agentic")
    assert scores["bfcl/non_live"].score == 1


@pytest.mark.slow
def test_every_conformance_vector_agrees(bfcl, shared, tmp_path):
    with gzip.open(shared / "conformance/bfcl-single.jsonl.gz") as stream:
        vectors = [
            one for one in map(json.loads, stream) if one["suite"] != "bfcl/format_sensitivity"
        ]
    results = callgauge.replay(write_lines(tmp_path / "vectors.jsonl", *vectors))
    assert len(results) > 27_000
    assert [(one.id, one.unmet) for one in results if one.unmet or one.score is None] == []
    assert all(one.kind and one.reason for one in results if one.score == 0)
