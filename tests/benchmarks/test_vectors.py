"""Vectors of our own: replies files whose ids name a rule of the official scorer.

Each verdict was worked out from its rule, and not by running either scorer. BFCL's are on its real
tasks, and the others on those of `tests/support/invented.yaml`.
"""

import json
from pathlib import Path

import pytest

import callgauge
from callgauge.benchmarks import find_suite
from tests.support import invented

VECTORS = Path(__file__).with_name("vectors")
slow = pytest.mark.slow


def lines(name):
    return [json.loads(line) for line in (VECTORS / f"{name}.jsonl").read_text().splitlines()]


def test_bfcl(bfcl):
    results = callgauge.replay(VECTORS / "bfcl.jsonl")
    assert {one.id: (one.score, list(one.unmet)) for one in results} == {
        line["id"]: (line["expect"]["score"], []) for line in lines("bfcl")
    }


@pytest.mark.parametrize(
    "name",
    [
        *("acebench", "tau", "db", "kg"),
        *(pytest.param(name, marks=slow) for name in ("os", "alfworld", "webshop")),
    ],
)
def test_on_invented_tasks(name, tmp_path, request):
    expected = lines(name)
    if name == "os":
        request.getfixturevalue("shell_backend")
    elif name == "kg":
        pytest.importorskip("pyoxigraph", reason="needs the extra `agentbench`")
    elif need := find_suite(expected[0]["suite"]).lacks():
        pytest.skip(need)
    command = ("replay", VECTORS / f"{name}.jsonl", "--prompts", "builtin", "--json")
    graph = str(tmp_path / "mirror" / "freebase.ttl")
    done = invented.cli(tmp_path, *command, CALLGAUGE_FREEBASE=graph)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(one["id"], one["unmet"]) for one in results if one["unmet"]] == []
    assert done.returncode == 0, done.stderr
    scores = [line["expect"]["score"] for line in expected]
    assert [one["score"] for one in results] == pytest.approx(scores)
