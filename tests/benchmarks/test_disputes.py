"""Tasks whose answers are publicly disputed."""

import json
import re

import pytest

from callgauge.benchmarks import find_suites
from tests.support import cli, cli_json
from tests.support.runs import played, store


@pytest.mark.parametrize("benchmark", ["bfcl", "tau", "acebench", "agentbench"])
def test_a_dispute_has_a_source_and_is_about_a_task_that_can_be_passed(benchmark, request):
    request.getfixturevalue("bfcl" if benchmark == "bfcl" else "mirror")
    offline = {"prompts": "builtin"}
    disputed = [
        suite.configure(options=offline) for suite in find_suites([benchmark]) if suite.disputes
    ]
    assert disputed
    for suite in disputed:
        assert suite.disputes.keys() <= suite.tasks_by_id(suite.modes[0]).keys() - {*suite.defects}
        for text in suite.disputes.values():
            assert re.search(r"\. https://github\.com/\S+/(issues|pull)/\d+$", text)


def test_the_official_score_stands_and_the_benchmark_takes_the_blame(bfcl, tmp_path):
    call = {"name": "cookbook_search_recipe", "arguments": '{"keyword": "Indian steak"}'}
    line = {"suite": "bfcl/live_multiple", "task": "live_multiple_8-4-0", "mode": "fc"}
    (tmp_path / "r.jsonl").write_text(json.dumps(line | {"replies": [{"tool_calls": [call]}]}))
    cli("replay", tmp_path / "r.jsonl", "--name", "r")
    shown = cli_json("show", "r", "--failures")
    score = shown["scores"]["bfcl/live_multiple"]
    assert (score["score"], score["ceiling"], score["without_defects"]) == (0, 1, None)
    assert [(one["party"], one["cause"]) for one in shown["blame"]] == [("benchmark", "disputed")]
    assert "issues/1169" in shown["disputes"]["bfcl/live_multiple"]["live_multiple_8-4-0"]


def test_show_marks_disputes_and_defects_apart():
    source = f"Too {'very ' * 15}salty. https://example.test/some/long/way/to/the/issues/7"
    plan = {"disputes": {"many_0": source, "many_3": source}, "defects": {"many_1": "No answer."}}
    store("r", played([0.0, 0.0, 0.0, 1.0]), plan=plan)
    one, other, plain, passed = (cli("show", "r", "--task", f"many_{n}").stdout for n in range(4))
    assert source in one and source in passed and "defect" not in one
    assert "No answer." in other and "disputed" not in other
    assert "disputed" not in plain and "defect" not in plain
    listed = cli("show", "r", "--failures").stdout
    assert f"many_0 is disputed: {source}" in listed and "many_1 is defective: No answer." in listed
    assert "many_3" not in listed
