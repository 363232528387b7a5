"""Runs on Dask workers, all bound to 127.0.0.1."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

import callgauge
from callgauge import InputError
from tests.support import PLUGINS, cli, cli_json, start_cli, wait_until
from tests.support.processes import offspring, wait_until_gone
from tests.support.server import completion, error

pytestmark = pytest.mark.slow

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def started(*command, **settings):
    env = {**os.environ, "PYTHONPATH": str(PLUGINS), **settings}
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def scheduler(tmp_path):
    """Its address, and a function that starts a worker as a user would."""
    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        command = (*DASK, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", file)
        stack.enter_context(started(*command))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        worker = (*DASK, "worker", address, *LOOPBACK, "--no-nanny", "--local-directory", tmp_path)
        yield address, lambda **settings: stack.enter_context(started(*worker, **settings))


def wait_for_workers(address, number):
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(number, timeout=60)


def by_parity(seen):
    question = seen.body["messages"][0]["content"]
    return completion("yes" if sum(question.encode()) % 2 else "no")


def episodes(run):
    found = callgauge.load_run(run).episodes()
    return {one.key: (one.verdict, one.ending, one.transcript) for one in found}


def test_every_shape_of_episode_plays_as_it_does_here():
    suites = ["toy/few", "toy/workshop", "toy/dialogue"]
    for name, cluster in (("here", None), ("there", "local:2")):
        options = {"user_model": "baseline/gold", "trials": 2, "cluster": cluster}
        assert callgauge.run(suites, "baseline/gold", name=name, **options).status == "complete"
    assert episodes("there") == episodes("here")


def test_scores_equal_a_local_run_s_when_a_worker_is_killed_half_way(scheduler, server):
    address, start_worker = scheduler
    workers = [start_worker(), start_worker()]
    wait_for_workers(address, 2)
    command = ("run", "toy/many", "toy/recall", "--model", "openai/m", "--base-url", server.url)
    server.answer = by_parity
    local = cli_json(*command, "--name", "here")
    requests, server.seen[:] = len(server.seen), []
    lock, in_flight = threading.Lock(), Counter()

    def answer(seen):
        with lock:
            in_flight["now"] += 1
            in_flight["most"] = max(in_flight["most"], in_flight["now"])
        if len(server.seen) > 150:
            workers[0].kill()
        time.sleep(0.005)
        with lock:
            in_flight["now"] -= 1
        return by_parity(seen)

    server.answer = answer
    done = cli(*command, "--name", "there", "--cluster", address, "--concurrency", 4, "--json")
    assert "Lost the worker" in done.stderr
    assert json.loads(done.stdout)["scores"] == local["scores"]
    assert episodes("there") == episodes("here")
    assert requests <= len(server.seen) < requests + 40
    assert in_flight["most"] <= 4 + 4  # Those that were given up may still be in the server.


def test_an_episode_goes_on_from_its_journal_on_a_worker_that_joins_later(scheduler, server):
    address, start_worker = scheduler
    first = start_worker()

    def answer(seen):
        marks = sum(message["role"] == "tool" for message in seen.body["messages"])
        if marks == 2 and first.poll() is None:
            time.sleep(0.5)
            first.kill()
            first.wait()
            start_worker()
        return completion("Done.") if marks == 2 else completion(calls=[("write", "{}")])

    server.answer = answer
    run = callgauge.run("toy/workshop", "openai/m", base_url=server.url, cluster=address)
    assert run.scores["toy/workshop"].score == 1
    assert [len(seen.body["messages"]) for seen in server.seen] == [1, 3, 5, 5]


def test_a_worker_with_another_set_up_is_refused(scheduler, mirror, sql_program):
    address, start_worker = scheduler
    start_worker(CALLGAUGE_DATABASE="sqlite")
    wait_for_workers(address, 1)
    with pytest.raises(InputError, match=r"cannot take part.*database .* is SQLite"):
        callgauge.run("agentbench/db", "baseline/gold", cluster=address)


def test_the_cost_limit_holds(server, tmp_path):
    (tmp_path / "callgauge.toml").write_text('[prices."openai/m"]\ninput = 1000\noutput = 0\n')
    options = {"base_url": server.url, "cluster": "local:1", "concurrency": 2}
    run = callgauge.run("toy/many", "openai/m", max_cost=0.2, name="r", **options)
    paid = len(server.seen)
    assert run.status == "incomplete" and 15 <= paid <= 22
    callgauge.resume("r", max_cost=100)
    assert len(server.seen) == 300  # No reply was lost on its way back.


def test_a_run_that_stops_leaves_its_places_to_the_others(server):
    server.answer = lambda seen: error(401) if seen.body["model"] == "bad" else by_parity(seen)
    options = {"base_url": server.url, "cluster": "local:1"}
    runs = callgauge.run_many("toy/scarce", ["openai/bad", "openai/good"], **options)
    assert [run.status for run in runs] == ["incomplete", "complete"]


def test_a_local_worker_that_dies_is_replaced(server):
    before = set(offspring(os.getpid()))

    def answer(seen):
        if len(server.seen) == 1:
            for worker in set(offspring(os.getpid())) - before:
                worker.kill()
        return by_parity(seen)

    server.answer = answer
    run = callgauge.run("toy/few", "openai/m", base_url=server.url, cluster="local:1", limit=1)
    assert (run.status, len(server.seen)) == ("complete", 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_local_workers_end_with_the_run(server, number):
    server.answer = lambda seen: server.closing.wait(60) and by_parity(seen)
    command = ("run", "toy/few", "--model", "openai/m", "--base-url", server.url, "--name", "r")
    with start_cli(*command, "--cluster", "local:1") as run:
        wait_until(lambda: len(server.seen) == 4)
        workers = offspring(run.pid)
        run.send_signal(number)
        time.sleep(0.5)
        server.closing.set()
        _, errors = run.communicate(timeout=60)
    assert workers and "Traceback" not in errors
    wait_until_gone(workers)
    assert cli_json("resume", "r")["status"] == "complete"
    assert len(server.seen) == (4 if number == signal.SIGINT else 8)


@pytest.mark.parametrize("address", ["local:0", "local", "local:two", "somewhere", ""])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="--cluster takes local:N"):
        callgauge.run("toy/few", "baseline/gold", cluster=address)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("callgauge.engine.distributed.coordinator.CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            callgauge.run(
                "toy/few", "baseline/gold", cluster=f"127.0.0.1:{closed.getsockname()[1]}"
            )
