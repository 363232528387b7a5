"""A user's suite in each command that takes a suite or a run."""

from pathlib import Path

import pytest

import callgauge
from callgauge import InputError
from tests.support import cli, cli_json, write_lines
from tests.support.judges import by_model, poll
from tests.support.server import completion, error
from tests.usersuites.support import TOOLS, line, play_all, suite, task

TASKS = """
    - {id: one, tags: [calls], user: Get 1., expect: [get: {id: 1}]}
    - {id: two, tags: [calls], user: Get 2., expect: [get: {id: 2}]}
    - {id: none, tags: [chat], user: Hi., expect: []}
    """
GET_1 = completion(calls=[("get", '{"id": 1}')])


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def run(server, file, name, **options):
    return callgauge.run(file, "openai/agent", base_url=server.url, name=name, **options)


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_the_baselines_reach_the_floor_and_the_ceiling(mode):
    runs = callgauge.run_many(Path(suite(TASKS)), ["baseline/gold", "baseline/silent"], mode=mode)
    gold, silent = (one.scores["suite"] for one in runs)
    assert (gold.score, silent.score) == (gold.ceiling, silent.floor) == (1, 1 / 3)
    assert silent.tags == {"calls": 0, "chat": 1}
    assert [row.run for row in callgauge.leaderboard(by="suite").rows] == [r.name for r in runs]


def test_it_runs_beside_a_benchmark_and_once_under_two_paths():
    file = suite(TASKS)
    scores = callgauge.run([file, "toy/few", f"./{file}"], "baseline/gold").scores
    assert (scores["suite"].scored, scores["toy/few"].score) == (3, 1)
    with pytest.raises(InputError, match="are both named `suite`"):
        callgauge.run([file, suite(TASKS, name="suite.yml")], "baseline/gold")


def test_an_estimate_counts_its_requests():
    assert callgauge.estimate(suite(TASKS), "openai/m", trials=2).roles["agent"].requests == 6


def test_it_resumes_from_another_folder_unless_it_has_changed(server, monkeypatch, tmp_path):
    server.answer = lambda seen: error(500) if "Get 2." in str(seen.body) else GET_1
    file = tmp_path / suite(TASKS)
    assert run(server, file.name, "r", max_retries=0).status == "incomplete"
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    edit(file, "Hi.", "Hello.")
    with pytest.raises(InputError, match="The suite has changed since"):
        callgauge.resume("r")
    edit(file, "Hello.", "Hi.")
    server.script(GET_1)
    assert callgauge.resume("r").scores["suite"].scored == 3
    assert len(server.seen) == 4


def test_a_run_outlives_its_file(server, monkeypatch):
    server.script(GET_1)
    run(server, file := suite(TASKS), "r")
    Path("moved").mkdir()
    Path(file).rename(Path("moved", file))
    assert callgauge.load_run("r").scores["suite"].score == 1 / 3
    assert callgauge.compare("r", "r").tasks == 3
    callgauge.export("r", "r.csv", format="csv")
    for verb in (callgauge.resume, callgauge.rescore):
        with pytest.raises(InputError, match="which has gone"):
            verb("r")
    monkeypatch.chdir("moved")
    assert callgauge.resume("r").status == "complete"
    assert (callgauge.rescore("r").rescored, len(server.seen)) == (3, 3)


def test_a_new_prompt_is_paired_and_a_changed_task_is_not():
    callgauge.run(suite(TASKS, "name: s\nsystem: Old.\n" + TOOLS), "baseline/gold", name="old")
    file = suite(TASKS.replace("id: 2", "id: 3"), "name: s\nsystem: New.\n" + TOOLS, "new.yaml")
    callgauge.run(file, "baseline/silent", name="new")
    comparison = callgauge.compare("old", "new")
    assert (comparison.tasks, comparison.lost) == (2, 1)
    assert any("differ in system of s" in warning for warning in comparison.warnings)


@pytest.mark.parametrize(("edited", "code"), [(2, 0), (3, 3), (20, 3)])
def test_the_gate_is_not_decided_when_over_a_tenth_of_the_tasks_changed(edited, code):
    for name, changes in (("old", 0), ("new", edited)):
        lines = (f"- {{id: {n}, user: Hi{'!' * (n < changes)}, expect: []}}" for n in range(20))
        callgauge.run(suite("\n".join(lines)), "baseline/gold", name=name)
    done = cli("compare", "old", "new", "--gate", code=code)
    said = " ".join((done.stdout + done.stderr).split())
    assert (
        (f"{edited} of the 20 tasks of suite" in said) == ("baseline again" in said) == bool(code)
    )


def test_rescoring_applies_a_mended_expectation_only_to_replies_that_fit(server):
    server.script(GET_1)
    run(server, file := suite(TASKS), "r")
    edit(file, "id: 2", "id: {$one_of: [1, 2]}")
    edit(file, "user: Hi.", "user: Hello.")
    result = callgauge.rescore("r")
    assert [(one.task, one.after) for one in result.changes] == [("two", 1)]
    assert result.kept == {"the model would now be shown something else": 1}
    assert len(server.seen) == 3


def test_rescoring_to_an_earlier_failure_can_be_undone(server):
    server.script(GET_1, completion("Done."))
    run(server, file := task("expect: [{get: {id: 1}, $result: one}]"), "r")
    for old, new, score in (("id: 1", "id: 2", 0), ("id: 2", "id: 1", 1)):
        edit(file, old, new)
        assert callgauge.rescore("r").scores["suite"]["after"] == score
        assert callgauge.load_run("r").summary.usage["agent"].replies == 2


def test_rescoring_never_gives_old_answers_to_a_new_rubric(server):
    by_model(server, agent=[completion("Hi.")], judge=[poll("yes")], other=[poll("no")])
    run(server, file := task("rubric: It is kind."), "r", judge_model="openai/judge")
    edit(file, "kind", "rude")
    assert callgauge.rescore("r").kept == {"its task has changed or gone": 1}
    result = callgauge.rescore("r", judge_model="openai/other", judge_base_url=server.url)
    assert result.scores["suite"] == {"before": 1, "after": 0}


def test_replies_name_it_by_a_path_from_here_or_from_their_file():
    Path("in").mkdir()
    suite(TASKS, name="in/suite.yaml")
    lines = [line(path, ("get", {"id": 1}), task="one") for path in ("suite.yaml", "in/suite.yaml")]
    results = callgauge.replay(write_lines(Path("in/replies.jsonl"), *lines), name="r")
    assert [one.score for one in results] == [1, 1]
    assert sorted(episode.trial for episode in callgauge.load_run("r").episodes()) == [0, 1]
    assert callgauge.rescore("r").rescored == 2
    with pytest.raises(InputError, match=r"line 1: field `suite`: Cannot read suite\.yaml"):
        play_all(lines[0])


@pytest.mark.slow
def test_init_writes_over_nothing_and_the_exit_codes_tell_problems_apart():
    cli("init")
    edit("suite.yaml", "says: DHL", "says: [{$literal: DHL}, UPS]")
    assert "exists" in cli("init", code=2).stderr
    assert "on-its-way" in cli_json("check", "suite.yaml", code=1)["problems"][0]
    gate = cli("run", "suite.yaml", "--model", "baseline/silent", "--min-score", 0.5, code=1)
    assert "on support" in gate.stderr
    edit("suite.yaml", " asks:", " ask:")
    assert "Nearest: asks" in cli("check", "suite.yaml", code=2).stderr


def test_exported_replies_name_the_file_and_replay(monkeypatch):
    callgauge.run(suite(TASKS), "baseline/silent", name="r")
    Path("other").mkdir()
    monkeypatch.chdir("other")
    for name, copy in (("r", "again"), ("again", None)):
        callgauge.export(name, "replies.jsonl", format="replies")
        results = callgauge.replay("replies.jsonl", name=copy)
        assert [(one.score, one.unmet) for one in results] == [(1, []), (0, []), (0, [])]


def test_a_renamed_tag_is_not_split_by_a_resume(server):
    server.answer = lambda seen: error(400) if "Get 2" in str(seen.body) else GET_1
    file = suite(TASKS)
    assert run(server, file, "r").status == "incomplete"
    edit(file, "[calls]", "[lookups]")
    server.answer = lambda seen: GET_1
    assert callgauge.resume("r").scores["suite"].tags == {"lookups": 0.5, "chat": 0}


def test_a_comparison_shows_the_tag_that_is_worse_though_the_whole_is_not(server):
    calls = [
        f"- {{id: a{n}, tags: calls, user: Get., expect: [get: {{id: 1}}]}}" for n in range(20)
    ]
    chats = [f"- {{id: b{n}, tags: chat, user: Hi., expect: []}}" for n in range(20)]
    server.answer = lambda seen: GET_1
    run(server, file := suite("\n".join(calls + chats)), "eager")
    callgauge.run(file, "baseline/silent", name="idle")
    result = callgauge.compare("eager", "idle")
    verdicts = {name: one.verdict for name, one in result.tags.items()}
    assert verdicts == {"suite/calls": "worse", "suite/chat": "better"}
    printed = cli("compare", "eager", "idle", "--gate").stdout
    assert "worse on suite/calls, though not overall" in printed and "suite/chat" in printed


def test_tags_are_groups_with_intervals(server):
    server.script(GET_1)
    half = run(server, file := suite(TASKS), "half").scores["suite"].by_tag["calls"]
    assert (half.score, half.scored) == (0.5, 2)
    assert (half.low, half.high) == pytest.approx((0.0945, 0.9055), abs=1e-4)  # Wilson's.
    callgauge.run(file, "baseline/gold", name="gold")
    edit(file, "[chat]", "[calls]")
    callgauge.run(file, "baseline/gold", name="retagged")
    rows = callgauge.leaderboard(by="suite/calls").rows
    cohorts = [(row.run, row.scores["suite/calls"].cohort) for row in rows]
    assert cohorts == [("gold", 0), ("half", 0), ("retagged", 1)]
