"""Real processes, really interrupted."""

import itertools
import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from tests.support import cli, cli_json, start_cli, wait_until
from tests.support.server import completion

IN_FLIGHT = 4


def command(server):
    model = ("--model", "openai/m", "--base-url", server.url, "--concurrency", IN_FLIGHT)
    return ("run", "toy/many", *model, "--name", "r", "--json")


def asked_twice(server):
    counts = Counter(json.dumps(seen.body) for seen in server.seen)
    assert len(counts) == 300
    return counts.total() - 300


@contextmanager
def stalled_run(server):
    """A run that has had 100 replies, and waits for more until `server.closing` is set."""
    numbers = itertools.count()
    server.answer = lambda seen: (
        (next(numbers) < 100 or server.closing.wait()) and completion("yes")
    )
    with start_cli(*command(server)) as process:
        try:
            wait_until(lambda: len(server.seen) == 100 + IN_FLIGHT)
            yield process
        finally:
            process.kill()
    server.closing.set()


def test_after_kill_9_only_what_was_in_flight_is_asked_again(server):
    with stalled_run(server):
        pass
    assert cli_json("show", "r")["status"] == "incomplete"
    result = cli_json("resume", "r")
    assert (result["status"], result["usage"]["agent"]["replies"]) == ("complete", 300)
    assert asked_twice(server) == IN_FLIGHT


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_a_moment_for_replies_under_way(server, number):
    with stalled_run(server) as process:
        process.send_signal(number)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        server.closing.set()
        out, err = process.communicate(timeout=60)
    result = json.loads(out)
    assert (process.returncode, result["stopped"]) == (3, "Interrupted.")
    assert result["episodes"]["scored"] == 100 + IN_FLIGHT
    assert "Traceback" not in err
    assert json.loads(cli(*command(server)).stdout)["status"] == "complete"
    assert asked_twice(server) == 0


def test_an_interrupt_does_not_wait_for_ever(server):
    with stalled_run(server) as process:
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["episodes"]["scored"]) == (3, 100)


def test_a_run_has_one_writer_and_any_number_of_readers(server):
    with stalled_run(server):
        for second in (command(server), ("resume", "r")):
            assert "Another process is writing the run r" in cli(*second, code=2).stderr
        assert cli_json("show", "r")["episodes"]["scored"] == 100


@pytest.mark.parametrize("room", [1_000, 200_000, 500_000])
def test_a_full_disk_stops_the_run_and_loses_nothing(server, room):
    import resource

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = cli(*command(server), code=3, preexec_fn=fill_disk)
    assert "Check that the disk has room" in done.stderr
    assert json.loads(cli(*command(server)).stdout)["status"] == "complete"
    assert asked_twice(server) <= IN_FLIGHT


@contextmanager
def mock_endpoint(shared, *options):
    program = [sys.executable, shared / "tools/mock_endpoint.py", "--max-seconds", "240", *options]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield ("--model", "openai/mock", "--base-url", process.stdout.readline().split()[-1])
        finally:
            process.kill()


@pytest.mark.slow
def test_faults_do_not_change_scores(bfcl, shared):
    scores = []
    for rate in ("0", "0.2"):
        with mock_endpoint(shared, "--fault-rate", rate) as model:
            scores.append(cli_json("run", "bfcl/single_turn", *model)["scores"])
    assert scores[0] == scores[1]
    assert scores[0]["bfcl/single_turn"]["scored"] == 3641


@pytest.mark.slow
def test_a_dead_endpoint_scores_nothing_and_stops_by_itself(bfcl, shared):
    with mock_endpoint(shared, "--fault-rate", "1") as model:
        result = cli_json("run", "bfcl/single_turn", *model, code=3)
    assert result["episodes"]["scored"] == 0
    assert {score["score"] for score in result["scores"].values()} == {None}
