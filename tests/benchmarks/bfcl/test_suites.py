"""The real tasks: their counts, the baselines, the aggregation, and the official verdicts."""

import subprocess
import sys

import pytest

import callgauge
from callgauge.benchmarks.bfcl import BENCHMARK
from tests.support import cli

SUITES = {suite.name: suite for suite in BENCHMARK.suites}
GROUPS = {group.name: group for group in BENCHMARK.groups}


def test_the_declared_sizes_are_the_real_ones(bfcl):
    sizes = {name: len({task.id for task in suite.tasks("fc")}) for name, suite in SUITES.items()}
    assert sizes == {name: suite.size for name, suite in SUITES.items()}
    assert sum(sizes[name] for name in GROUPS["bfcl/single_turn"].weights) == 3641


def test_the_formulas_reproduce_the_published_row():
    (row,) = BENCHMARK.published
    assert row.scores["bfcl"] == 0.7747
    for name in GROUPS.keys() - {"bfcl/single_turn"}:
        total = sum(share * row.scores[suite] for suite, share in GROUPS[name].weights.items())
        assert total == pytest.approx(row.scores[name], abs=0.00006)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_gold_passes_every_task_but_the_known_defects(bfcl, extras, server, mode):
    names = ["bfcl", "bfcl/sql", *["bfcl/format_sensitivity"] * (mode == "prompt")]
    run = callgauge.run(names, "baseline/gold", mode=mode, search=server.origin)
    scored = [one for one in run.episodes() if one.is_scored]
    failed = {one.task for one in scored if not (one.passed and one.verdict.strict)}
    assert failed == {task for name in run.scores.keys() & SUITES for task in SUITES[name].defects}
    assert len(scored) == 5106 + 100 + 5200 * (mode == "prompt")
    assert 0.99 < run.scores["bfcl"].score < 1


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_silence_gets_each_suites_floor(bfcl, extras, server, mode):
    scores = callgauge.run(
        "bfcl", "baseline/silent", mode=mode, limit=10, search=server.origin
    ).scores
    assert scores.keys() & SUITES == SUITES.keys() - {"bfcl/sql", "bfcl/format_sensitivity"}
    for name in scores.keys() & SUITES:
        assert scores[name].score == scores[name].strict == SUITES[name].floor
    assert scores["bfcl"].score == pytest.approx(0.1)


def test_without_a_search_backend_there_are_parts_but_no_overall_score(bfcl, extras):
    done = cli("run", "bfcl", "--model", "baseline/gold", "--limit", 1, "--name", "r")
    assert "needs a search backend" in done.stderr
    scores = callgauge.load_run("r").scores
    assert scores["bfcl"].score is None
    assert scores["bfcl"].missing == ("bfcl/web_search_base", "bfcl/web_search_no_snippet")
    assert scores["bfcl/memory"].score == scores["bfcl/multi_turn"].score == 1


def test_a_sample_of_format_sensitivity_has_every_format(bfcl):
    run = callgauge.run("bfcl/format_sensitivity", "baseline/silent", limit=1)
    assert len(run.scores["bfcl/format_sensitivity"].tags) == run.summary.episodes.scored == 26


def test_a_single_turn_run_loads_nothing_of_the_other_families(bfcl):
    program = """
import sys, callgauge
callgauge.run("bfcl/simple_python", "baseline/gold", limit=1)
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "callgauge.benchmarks.bfcl.single_turn.environment" in loaded
    assert not {"mpmath", "numpy", "bs4", "callgauge.benchmarks.bfcl.conversation"} & set(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("file", ["single", "multi-turn", "agentic"])
def test_every_conformance_vector_agrees(bfcl, shared, file):
    results = callgauge.replay(shared / f"conformance/bfcl-{file}.jsonl.gz")
    assert len(results) > 1500
    assert [(one.id, one.unmet) for one in results if one.unmet or one.score is None] == []
    assert all(one.kind and one.reason for one in results if one.score == 0)
