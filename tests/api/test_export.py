import csv
import json

import pytest

import callgauge
from callgauge import InputError
from callgauge.api.export import export
from tests.support import cli
from tests.support.runs import played, store
from tests.support.server import completion


def test_every_episode_is_exported_and_an_error_has_no_score(tmp_path):
    store("run", played([1.0, 0.0, None], text='Grüße, "du"\nda'))
    lines = [json.loads(line) for line in cli("export", "run").stdout.splitlines()]
    assert [line["transcript"]["messages"][1]["content"] for line in lines] == [
        'Grüße, "du"\nda'
    ] * 3
    cli("export", "run", "--format", "csv", "-o", "run.csv")
    with (tmp_path / "run.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["score"] for row in rows] == ["1.0", "0.0", ""]
    assert (rows[1]["kind"], rows[2]["error"]) == ("wrong_argument", 'Grüße, "du"\nda')
    replies = cli("export", "run", "--format", "replies")
    assert len(replies.stdout.splitlines()) == 2 and "Left out 1 error" in replies.stderr


def test_exported_replies_score_the_same_with_users_trials_and_prerequisites(server):
    def answer(seen):
        messages = seen.body["messages"]
        if seen.body["model"] == "user":
            return completion("STOP" if messages[0]["content"] == "Two." else "One more.")
        if "tools" not in seen.body:
            return completion(
                "no" if messages[0]["content"].startswith(("chat", "few_1")) else "yes"
            )
        if messages[-1]["role"] == "tool":
            return completion("Two." if messages[-1]["content"] == "xx" else "One.")
        return completion(calls=[("write", "{}")])

    server.answer = answer
    suites = ["toy/few", "toy/dialogue", "toy/recall"]
    run = callgauge.run(suites, "openai/m", base_url=server.url, user_model="openai/user", trials=2)
    assert [run.scores[name].score for name in suites] == [0.75, 1, 1]
    export(run, "replies.jsonl", format="replies")
    results = callgauge.replay("replies.jsonl", name="again")
    assert len(results) == 16 and not any(result.unmet for result in results)
    assert [callgauge.load_run("again").scores[name].score for name in suites] == [0.75, 1, 1]
    with pytest.raises(InputError, match="keeps no prerequisites"):
        export("again", "replies.jsonl", format="replies")
    assert len(callgauge.replay("replies.jsonl")) == 16


def test_an_export_never_overwrites_a_run(tmp_path):
    path = store("run", played([1.0]))
    with pytest.raises(InputError, match="is a run"):
        export("run", path)
    with pytest.raises(InputError, match="Cannot write"):
        export("run", tmp_path)
    with pytest.raises(InputError, match="Nearest: jsonl"):
        export("run", format="json")
    assert callgauge.load_run("run").status == "complete"
