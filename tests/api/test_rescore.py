import pytest
import toy_benchmark as toy

import callgauge
from callgauge.core.chat import Message, Request
from tests.support import cli, write_lines
from tests.support.server import completion


@pytest.fixture
def stored(server):
    server.answer = lambda seen: completion("YES" if "few_1" in str(seen.body) else "yes")
    suites = ["toy/few", "toy/shell", "toy/recall", "toy/dialogue"]
    options = {"base_url": server.url, "user_model": "baseline/gold", "name": "r"}
    run = callgauge.run(suites, "openai/m", **options)
    server.seen.clear()
    return run


def test_with_the_same_rules_nothing_changes(stored, server):
    shown = cli("rescore", "r").stdout
    assert "8 episodes scored again, no verdict changed" in shown
    assert "1 kept as before: for each, its suite cannot be replayed" in shown
    assert (callgauge.load_run("r").summary, server.seen) == (stored.summary, [])


def test_new_rules_give_new_verdicts_and_a_new_fingerprint(stored, server, monkeypatch):
    async def ignoring_case(self):
        return toy.verdict(self.answer.lower() == "yes")

    monkeypatch.setattr(toy.Question, "verdict", ignoring_case)
    monkeypatch.setattr(toy.Toy, "version", "2")
    result = callgauge.rescore("r")
    assert [(one.task, one.before, one.after) for one in result.changes] == [("few_1", 0, 1)]
    assert result.scores["toy/few"] == {"before": 0.75, "after": 1}
    summary = callgauge.load_run("r").summary
    assert (summary.scores["toy/few"].score, summary.usage) == (1, stored.summary.usage)
    assert [summary.fingerprints[name]["scorer"] for name in ("toy/few", "toy/shell")] == ["2", "1"]
    assert server.seen == []


def test_a_reply_is_not_taken_as_the_answer_to_another_question(stored, monkeypatch):
    async def reworded(self):
        return Request((Message("user", "Something else?"),))

    monkeypatch.setattr(toy.Question, "start", reworded)
    monkeypatch.setattr(toy.Toy, "version", "2")
    assert callgauge.rescore("r").kept["the model would now be shown something else"] == 7
    assert callgauge.load_run("r").summary.fingerprints["toy/few"] == {"scorer": "1"}


def test_a_replayed_run_can_be_rescored(tmp_path):
    line = {"suite": "toy/dialogue", "task": "dialogue_0", "mode": "fc", "replies": []}
    callgauge.replay(write_lines(tmp_path / "replies.jsonl", line, line), name="r")
    result = callgauge.rescore("r")
    assert (result.rescored, result.changes, result.kept) == (2, [], {})
