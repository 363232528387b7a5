"""Real models' replies get the verdicts that the official scorers gave them."""

import pytest

import callgauge


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("acebench-16-models", 16_304),
        ("agentbench-db", 911),
        ("bfcl-single-gpt-4.1", 3624),
        ("bfcl-single-qwen3", 7282),
        ("tau2", 589),
    ],
)
def test_every_verdict_agrees(bfcl, shared, mirror, sql_program, name, lines):
    results = callgauge.replay(shared / f"conformance/real/{name}.jsonl.gz", prompts="builtin")
    assert len(results) == lines
    assert [(one.id, one.unmet) for one in results if one.unmet or one.score is None] == []
