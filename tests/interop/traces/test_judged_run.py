import json
from pathlib import Path

import pytest

import callgauge
from callgauge.interop.traces.judged_run import judge_traces
from tests.interop.traces.support import chat, turn
from tests.support import cli, cli_json, write_lines
from tests.support.server import completion, error


def judge(seen):
    """It objects to a unit that the tool does not have."""
    reply = seen.body["messages"][1]["content"].partition("\nreply: ")[2]
    return completion(
        json.dumps({"reasoning": "Kelvin.", "verdict": "no" if "K" in reply else "yes"})
    )


@pytest.fixture
def traces():
    records = [chat(*turn("Oslo"), model="ours")] * 2 + [chat(*turn("Rome", unit="K"))]
    return write_lines(Path("traces.jsonl"), *records)


def test_each_distinct_reply_is_judged_as_it_stands(server, traces):
    server.answer = judge
    options = ("--judge-model", "openai/j", "--judge-base-url", server.url, "--name", "judged")
    summary = cli_json("import", "traces", traces, *options)
    score = summary["scores"]["traces"]
    assert (summary["model"], score["score"], score["scored"]) == ("ours", 0.75, 4)
    assert len(server.seen) == 12 and not Path("traces.yaml").exists()
    (failed,) = (one for one in callgauge.load_run("judged").episodes() if not one.passed)
    assert "Kelvin" in failed.verdict.mistake.reason
    assert [one.role for one in failed.transcript.messages] == ["user", "assistant"]
    assert callgauge.leaderboard(["judged"])


@pytest.mark.parametrize("how", ["the same command", "resume"])
def test_finishing_pays_only_for_the_verdicts_that_are_lacking(server, traces, how):
    options = {"judge_model": "openai/j", "judge_base_url": server.url, "name": "judged"}
    server.answer = lambda seen: error(400) if "Rome" in str(seen.body) else judge(seen)
    run = judge_traces([traces], **options)
    assert (run.status, run.summary.blame[0].party) == ("incomplete", "judge")
    server.answer = judge
    server.seen.clear()
    run = callgauge.resume("judged") if how == "resume" else judge_traces([traces], **options)
    assert (run.scores["traces"].score, run.summary.model, len(server.seen)) == (0.75, "ours", 6)


def test_another_judge_rates_the_same_replies_and_changed_traces_are_refused(server, traces):
    server.answer = judge
    judge_traces([traces], judge_model="openai/j", judge_base_url=server.url, name="judged")
    assert callgauge.rescore("judged").changes == []
    server.answer = lambda seen: completion('{"reasoning": "Fine.", "verdict": "yes"}')
    rescored = callgauge.rescore("judged", judge_model="openai/kind", judge_base_url=server.url)
    assert (rescored.rescored, rescored.scores["traces"]) == (4, {"before": 0.75, "after": 1})
    assert cli("export", "judged").stdout.count("Oslo") >= 2
    write_lines(traces, chat(*turn("Bern")))
    with pytest.raises(callgauge.InputError, match="data of traces"):
        callgauge.resume("judged")
