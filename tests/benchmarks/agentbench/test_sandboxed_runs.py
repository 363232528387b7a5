"""The shell and the database on their real tasks, from the command line."""

import gzip
import json
import signal
import tempfile
from pathlib import Path

import pytest

import callgauge
from tests.support import cli, cli_json, start_cli, wait_until
from tests.support.processes import named, offspring, wait_until_gone
from tests.support.server import completion

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "needs", "vectors"), [("os", "shell_backend", 317), ("db", "sql_program", 1099)]
)
def test_every_vector_agrees_and_has_its_finish_reason(
    request, shared, mirror, name, needs, vectors
):
    request.getfixturevalue(needs)
    file = shared / "conformance" / f"agentbench-{name}.jsonl.gz"
    results = callgauge.replay(file, name="r")
    assert len(results) == vectors
    assert [
        (one.id, one.unmet or one.reason) for one in results if one.unmet or one.score is None
    ] == []
    lines = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
    ended = [(one.task, one.verdict.finish) for one in callgauge.load_run("r").episodes()]
    assert sorted(ended) == sorted((line["task"], line["expect"]["reason"]) for line in lines)


def test_gold_reaches_the_shell_s_ceiling(mirror, shell_backend):
    result = cli_json("run", "agentbench/os", "--model", "baseline/gold", "--name", "r")
    assert result["scores"]["agentbench/os"]["ceiling"] == 1
    failed = {one.task: one.verdict for one in callgauge.load_run("r").episodes() if not one.passed}
    # These two read the host's free memory, which the other tests move.
    for task in {"std-007-bootstrap-00006", "std-007-bootstrap-00018"} & failed.keys():
        assert failed.pop(task).excuse == "volatile"
    assert not failed
    assert result["finish_reasons"] == {"agentbench/os": {"completed": 144}}


def test_gold_plays_the_shell_in_the_paper_s_protocol(mirror, shell_backend):
    run = callgauge.run("agentbench/os_dev", "baseline/gold", mode="prompt", limit=6)
    assert run.scores["agentbench/os_dev"].score == pytest.approx(
        run.scores["agentbench/os_dev"].ceiling
    )
    assert run.summary.fingerprints["agentbench/os_dev"]["protocol"] == "paper"
    chatty = callgauge.run(
        "agentbench/os", "baseline/gold", mode="prompt", tasks="std-006-new-00008"
    )
    assert chatty.scores["agentbench/os"].score == 1


@pytest.mark.parametrize("mode", ["fc", "prompt"])
def test_gold_reaches_the_database_s_ceiling(mirror, sql_program, mode):
    run = callgauge.run(["agentbench/db", "agentbench/db_dev"], "baseline/gold", mode=mode)
    assert run.scores["agentbench/db"].score == pytest.approx(299 / 300)
    assert all(one.score == pytest.approx(one.ceiling) for one in run.scores.values())


def test_without_a_server_sqlite_stands_in_and_says_so(mirror, tmp_path):
    command = ("run", "agentbench/db", "--model", "baseline/gold", "--limit", 9, "--json")
    done = cli(*command, env={"PATH": str(tmp_path)})
    result = json.loads(done.stdout)
    assert "SQLite stands in" in done.stderr
    assert result["fingerprints"]["agentbench/db"]["database"].startswith("SQLite 3.")
    assert any("ran on SQLite" in caveat for caveat in result["caveats"])
    assert result["scores"]["agentbench/db"]["score"] == 1


def test_a_few_rehearsals_stand_for_all_of_the_database_s_tasks(mirror, sql_program, caplog):
    caplog.set_level("INFO", "callgauge")
    estimate = callgauge.estimate("agentbench/db", "openai/m", trials=2)
    assert "Rehearsing 10 of the 300 tasks" in caplog.text
    # Gold takes one request for a question, and two for a write.
    assert estimate.episodes == 600 < estimate.roles["agent"].requests <= 1200


@pytest.fixture
def scratch(monkeypatch):
    """A temporary folder of the run's own, whose path is short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_however_a_run_ends(
    mirror, shell_backend, sql_program, server, scratch, ending
):
    def answer(seen):
        if len(seen.body["messages"]) == 2:
            return completion(calls=[("bash_action", '{"script": "setsid sleep 100 &"}')])
        server.closing.wait(100)
        return completion(calls=[("finish_action", "{}"), ("commit_final_answer", '{"a": []}')])

    server.answer = answer
    suites = ("agentbench/os", "agentbench/db", "--task", "std-004-N41-00002", "--task", "0")
    with start_cli(
        "run", *suites, "--model", "openai/m", "--base-url", server.url, "--name", "r"
    ) as run:
        try:
            wait_until(lambda: len(server.seen) == 4)
            started = offspring(run.pid)
            assert named(started, "mysqld", "mariadbd")
            assert named(started, "sleep") or shell_backend.name != "bubblewrap"
            run.send_signal(ending) if ending else server.closing.set()
            run.communicate(timeout=60)
        finally:
            run.kill()
    assert run.returncode == {None: 0, signal.SIGINT: 3, signal.SIGKILL: -9}[ending]
    wait_until_gone(started)
    assert bool(list(scratch.iterdir())) == (ending == signal.SIGKILL)
    server.closing.set()
    assert cli_json("resume", "r")["status"] == "complete"
    assert list(scratch.iterdir()) == []
