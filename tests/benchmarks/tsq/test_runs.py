import json

import pytest

import callgauge
from callgauge.benchmarks.tsq import BENCHMARK, tasks
from tests.support import cli, cli_json
from tests.support.judges import asked, by_model, poll
from tests.support.server import Answer, completion

SUITES = {suite.name.removeprefix("tsq/"): suite for suite in BENCHMARK.suites}
HOSTED = [name for name in SUITES if name.startswith(("xlam", "toolace"))]
SINGLE = "xlam_single_tool_single_call"
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
CALL = completion(None, [("add", '{"n": 1}')])


def row(config, text="Add one."):
    conversation = {"conversation": [{"role": "user", "content": text}]}
    if config.startswith("toolace"):
        function = {"name": "add", "description": "Adds.", "parameters": SCHEMA}
        return conversation | {"tools_langchain": [{"type": "function", "function": function}]}
    return conversation | {
        "tools_langchain": [{"title": "add", "description": "Adds.", **SCHEMA}],
        "answers": [{"name": "add", "arguments": {"n": 1}}],
    }


@pytest.fixture
def write(tmp_path):
    pyarrow = pytest.importorskip("pyarrow", reason="needs the extra `hub`")
    parquet = pytest.importorskip("pyarrow.parquet")

    def write(config, *rows, encode=json.dumps):
        (folder := tmp_path / "hub" / config).mkdir(parents=True, exist_ok=True)
        cells = [{name: encode(value) for name, value in one.items()} | {"n": 1} for one in rows]
        parquet.write_table(pyarrow.Table.from_pylist(cells), folder / "test-0.parquet")
        return folder / "test-0.parquet"

    return write


def run(server, *arguments, code=0):
    models = ("--model", "openai/agent", "--base-url", server.url, "--judge-model", "openai/judge")
    return cli_json("run", *arguments, *models, "--data", "hub", "--name", "r", code=code)


def test_the_draws_are_the_leaderboards(mirror, bfcl):
    selection = json.loads((mirror / "galileo-ai/agent-leaderboard/selection.json").read_bytes())
    del selection["tau_long_context"]
    assert len(selection) == 7
    for name, ids in selection.items():
        assert [task.id for task in SUITES[name].tasks("fc")] == ids


def test_a_conversation_stops_at_the_turn_that_cannot_be_done(bfcl):
    found = SUITES["BFCL_v3_multi_turn_miss_func"].tasks("fc")
    problem = tasks.decode(next(t for t in found if t.id == "multi_turn_miss_func_68").data)
    assert [one.role for one in problem.messages] == ["user", "assistant", "user"]
    assert problem.messages[1].content == "['fillFuelTank(fuelAmount=35.0)']"
    offered = {tool.name for tool in problem.tools}
    assert ("fillFuelTank" in offered, "startEngine" in offered) == (True, False)
    assert problem.reference == []


def test_without_a_judge_refusing_fails_exactly_the_tasks_that_need_a_call(bfcl):
    assert callgauge.run("tsq/bfcl", "baseline/gold").scores["tsq/bfcl"].score == 1
    silent = callgauge.run("tsq/bfcl", "baseline/silent", name="silent")
    outcomes = {(one.verdict.expected == "no call", one.passed) for one in silent.episodes()}
    assert outcomes == {(True, True), (False, False)}
    assert "not TSQ" in cli("show", "silent").stdout


@pytest.mark.parametrize("encode", [json.dumps, lambda v: json.dumps(v).encode(), lambda v: v])
def test_nested_columns_may_be_text_bytes_or_native(write, encode):
    names = [SINGLE, "toolace_single_func_call_1"]
    for name in names:
        write(name, row(name), encode=encode)
    scores = callgauge.run([f"tsq/{name}" for name in names], "baseline/silent", data="hub").scores
    assert [scores[f"tsq/{name}"].score for name in names] == [0, 1]


def test_missing_and_damaged_files_are_explained(write, mirror):
    command = ("run", f"tsq/{SINGLE}", "--model", "baseline/gold")
    assert "with --data" in cli(*command, code=2).stderr
    assert "holds no" in cli(*command, "--data", ".", code=2).stderr
    write(SINGLE, row(SINGLE)).write_text("PAR1")
    assert "cannot be read as Parquet" in cli(*command, "--data", "hub", code=2).stderr


def test_files_come_from_the_hub(write, server, tmp_path):
    content, path = write(SINGLE, row(SINGLE)).read_bytes(), f"{SINGLE}/test-0.parquet"
    listing = [{"type": "file", "path": path, "size": len(content), "oid": "0"}]
    info = {
        "id": "galileo-ai/agent-leaderboard",
        "sha": "a" * 40,
        "siblings": [{"rfilename": path}],
    }

    def hub(seen):
        if "/resolve/" in seen.path:
            return Answer(content, 200, {"X-Repo-Commit": "a" * 40, "ETag": "b" * 40})
        return listing if "/tree/" in seen.path else info

    server.answer = hub
    env = {"HF_ENDPOINT": server.origin, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"}
    result = cli_json("run", f"tsq/{SINGLE}", "--model", "baseline/gold", env=env)
    assert result["episodes"]["scored"] == 1


@pytest.mark.slow
def test_polling_and_averaging_match_figures_worked_by_hand(write, server, mirror, bfcl):
    """Each row's text says how many of its three polls say yes. Any other row gets three."""
    wishes = {
        SINGLE: (2, 1),
        "toolace_single_func_call_1": (0, 0),
        "toolace_single_func_call_2": (3,),
    }
    left = {}
    for name in HOSTED:
        own = {f"<{name} {n}>": yes for n, yes in enumerate(wishes.get(name, (3,)))}
        write(name, *(row(name, text) for text in own))
        left |= {text: ["yes"] * yes + ["no"] * (3 - yes) for text, yes in own.items()}

    def answer(seen):
        if seen.body["model"] == "agent":
            return CALL
        record = seen.body["messages"][1]["content"]
        return poll(next((left[text].pop() for text in left if text in record), "yes"))

    server.answer = answer
    scores = run(server, "tsq", "--limit", 2)["scores"]
    assert scores[f"tsq/{SINGLE}"]["score"] == pytest.approx((0.67 + 0.33) / 2)
    assert scores[f"tsq/{SINGLE}"]["metrics"] == {"match": 1, "judge_agrees": 0.5}
    assert scores["tsq/toolace_single_func_call"]["score"] == 0.5  # Not 1/3: its parts weigh alike.
    assert scores["tsq/single_turn"]["score"] == pytest.approx(3.5 / 4)
    assert scores["tsq"]["score"] == pytest.approx((12 + 0.5 + 0.5) / 14)
    assert len(asked(server, "judge")) == 3 * len(asked(server, "agent"))


def test_an_unreadable_judge_leaves_no_score_and_a_broken_call_needs_none(write, server):
    write(SINGLE, row(SINGLE))
    by_model(server, agent=[CALL], judge=[completion("Looks fine!")])
    result = run(server, f"tsq/{SINGLE}", code=3)
    assert result["episodes"] == {"planned": 1, "scored": 0, "errors": 1}
    assert [blame["party"] for blame in result["blame"]] == ["judge"]
    by_model(server, judge=[poll("yes")])
    assert cli_json("resume", "r")["scores"][f"tsq/{SINGLE}"]["score"] == 1
    assert len(asked(server, "agent")) == 1

    by_model(server, agent=[completion(None, [("add", "{")])])
    options = {"base_url": server.url, "judge_model": "openai/judge", "data": "hub"}
    assert (
        callgauge.run(f"tsq/{SINGLE}", "openai/agent", **options).scores[f"tsq/{SINGLE}"].score == 0
    )


def test_a_new_judge_replaces_the_old_and_what_it_fails_on_is_resumed(write, server):
    write(SINGLE, row(SINGLE), row(SINGLE, "A hard one."))
    by_model(server, agent=[CALL], judge=[poll("yes")])
    run(server, f"tsq/{SINGLE}")
    server.answer = lambda seen: completion("?") if "A hard one" in str(seen.body) else poll("no")
    judge = ("--judge-model", "openai/strict", "--judge-base-url", server.url)
    result = cli_json("rescore", "r", *judge, code=3)
    assert (result["rescored"], result["unjudged"]) == (1, 1)
    by_model(server, strict=[poll("no")])
    resumed = cli_json("resume", "r")
    assert (resumed["status"], resumed["scores"][f"tsq/{SINGLE}"]["score"]) == ("complete", 0)
    assert [len(asked(server, name)) for name in ("agent", "judge", "strict")] == [2, 6, 3 + 9 + 3]


def test_a_dry_run_counts_three_polls_a_task(write):
    write(SINGLE, row(SINGLE))
    models = ("--model", "openai/gpt-4o", "--judge-model", "openai/gpt-4o")
    estimate = cli_json("run", f"tsq/{SINGLE}", *models, "--data", "hub", "--dry-run")
    assert estimate["roles"]["judge"]["requests"] == 3
