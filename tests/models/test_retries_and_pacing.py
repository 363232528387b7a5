import asyncio
import heapq
import itertools
import random
import socket
import threading
import time

import pytest

from callgauge.core.errors import FatalRequestError, RequestError
from callgauge.core.run import RunLimits
from callgauge.models.retrying import backoff
from callgauge.models.window import CEILING, START, Window
from tests.support.models import QUESTION, ask, with_model
from tests.support.server import completion, error

pytestmark = pytest.mark.usefixtures("quick_retries")


def ask_many(server, number, **limits):
    async def use(model):
        requests = (model.complete(QUESTION) for _ in range(number))
        return await asyncio.gather(*requests, return_exceptions=True)

    return with_model(server.url, use, limits=RunLimits(**limits))


def test_a_transient_fault_is_retried_with_the_same_request(server):
    server.script(error(503), None, "<html>", completion("Hi"))
    assert ask(server.url, limits=RunLimits()).message.content == "Hi"
    assert [seen.body for seen in server.seen] == [server.seen[0].body] * 4


def test_retries_are_bounded(server):
    server.script(error(500, "Oops"))
    with pytest.raises(RequestError, match=r"HTTP 500: Oops. \(3 attempts\)"):
        ask(server.url, limits=RunLimits(max_retries=2))
    assert len(server.seen) == 3


@pytest.mark.parametrize("answer", [completion(None), completion(None, [("f", "{")]), error(400)])
def test_a_bad_answer_gets_no_second_try(server, answer):
    server.script(answer)
    ask_many(server, 1)
    assert len(server.seen) == 1


def test_with_nothing_left_to_cut_a_hint_holds_every_request_back(server):
    times = []

    def answer(seen):
        times.append(time.monotonic())
        return completion("Hi") if times[1:] else error(429, headers={"retry-after-ms": "300"})

    server.answer = answer
    assert [reply.message.content for reply in ask_many(server, 3, concurrency=1)] == ["Hi"] * 3
    assert times[1] - times[0] >= 0.3


def test_a_very_long_hint_stops_the_run(server):
    server.script(error(429, headers={"Retry-After": "7200"}))
    with pytest.raises(FatalRequestError, match="7,200 s"):
        ask(server.url, limits=RunLimits())


def test_an_outage_is_fatal(server):
    server.script(error(500))
    assert any("attempts all failed" in str(result) for result in ask_many(server, 30))


def test_a_closed_port_is_fatal():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(FatalRequestError, match=r"connection refused\. Check the base URL"):
            ask(f"http://127.0.0.1:{closed.getsockname()[1]}/v1", limits=RunLimits())


def test_a_given_concurrency_is_reached_and_never_exceeded(server):
    five_at_once, lock, inside, seen_inside = (
        threading.Barrier(5, timeout=30),
        threading.Lock(),
        [],
        [],
    )

    def answer(seen):
        with lock:
            inside.append(seen)
            seen_inside.append(len(inside))
        five_at_once.wait()
        with lock:
            inside.pop()
        return completion("Hi")

    server.answer = answer
    assert not any(isinstance(result, Exception) for result in ask_many(server, 40, concurrency=5))
    assert max(seen_inside) == 5


def play_rounds(window, rounds, capacity, seconds=lambda size: 1.0):
    """The window's size in each round, at a server that refuses what is beyond its capacity."""
    sizes = []
    for _ in range(rounds):
        sizes.append(size := window.size)
        while window.size > max(capacity, 1):
            window.refused()
        for _ in range(min(size, capacity)):
            window.answered(seconds(size), size, was_full=True)
    return sizes


@pytest.mark.parametrize("capacity", [3, 32, 200])
def test_the_window_settles_at_the_servers_capacity(capacity):
    sizes = play_rounds(Window(None), 60, capacity)[10:]
    assert capacity - 1 <= min(sizes) <= max(sizes) <= capacity + 1


def test_the_window_has_a_ceiling():
    assert max(play_rounds(Window(None), 20, 10**6)) == CEILING
    assert set(play_rounds(Window(20), 20, 10**6)) == {20}


def simulate(seconds, slots=10**6, timeout=600, requests=3000):
    """The time that a server with a queue takes, the window's sizes, and the slowest reply."""
    window, now, free, flying, sizes, slowest = Window(None, timeout), 0.0, [], [], [], 0.0
    for _ in range(requests):
        while len(flying) >= window.size:
            now, sent, level = heapq.heappop(flying)
            window.answered(now - sent, level, was_full=True)
            slowest = max(slowest, now - sent)
        start = max(now, heapq.heappop(free)) if len(free) >= slots else now
        heapq.heappush(free, end := start + next(seconds))
        heapq.heappush(flying, (end, now, len(flying) + 1))
        sizes.append(window.size)
    return max(free), sizes, slowest


@pytest.mark.parametrize("slots", [1, 4, 16])
def test_the_window_stays_small_at_a_server_that_only_queues(slots):
    took, sizes, _ = simulate(itertools.repeat(1.0), slots)
    assert sorted(sizes)[len(sizes) // 2] <= 10 * max(slots, 4)
    assert took < 1.05 * 3000 / slots


def test_no_request_waits_in_a_queue_until_it_times_out():
    assert simulate(itertools.repeat(45.0), slots=1, timeout=600)[2] < 600


@pytest.mark.parametrize("quick", [0, START, 40])
@pytest.mark.parametrize("spread", [0, 1.2])
def test_quick_first_replies_do_not_pin_the_window(quick, spread):
    rng = random.Random(0)
    later = (min(rng.lognormvariate(1, spread), 20) for _ in itertools.count())
    took, sizes, _ = simulate(itertools.chain([0.1] * quick, later))
    assert max(sizes) == CEILING and took < 90


def test_a_refusal_without_a_hint_outlasts_a_minutes_quota(monkeypatch):
    monkeypatch.undo()
    assert 0.75 * sum(backoff(n, is_busy=True) for n in range(RunLimits().max_retries)) > 60


def test_requests_take_turns_while_a_quota_is_dry(server):
    """It is dry for more attempts than any one request may make."""
    server.script(*[error(429)] * 18, completion("Hi"))
    replies = ask_many(server, 12, max_retries=3, concurrency=2)
    assert [reply.message.content for reply in replies] == ["Hi"] * 12


@pytest.mark.parametrize("words", ["server busy, please try again", "Service Unavailable"])
def test_a_503_is_pushback(server, words):
    slots = threading.Semaphore(2)

    def answer(seen):
        if not slots.acquire(blocking=False):
            return error(503, words)
        time.sleep(0.1)  # Longer than all of a request's waits together.
        slots.release()
        return completion("Hi")

    server.answer = answer
    assert not any(isinstance(result, Exception) for result in ask_many(server, 12))
    assert len(server.seen) < 30


def test_a_reply_after_an_unexplained_error_is_counted(server):
    for fault, notes in ((error(500), ("after_server_error",)), (error(503), ()), (None, ())):
        server.script(fault, completion("Hi"))
        assert ask(server.url, limits=RunLimits()).notes == notes


def test_refusals_that_have_nothing_to_do_with_load_are_ridden_out():
    window, rng = Window(64), random.Random(0)
    for _ in range(5000):
        window.refused() if rng.random() < 0.02 else window.answered(1.0, 64, was_full=True)
        assert window.size > 55


def test_random_503s_beside_random_429s_are_ridden_out_too():
    window, rng = Window(64), random.Random(0)
    for _ in range(5000):
        is_refused = rng.random() < 0.067
        window.refused(rng.random() < 0.5) if is_refused else window.answered(1.0, 64, True)
        assert window.size > 32


def test_the_window_recovers_from_a_spent_quota():
    window = Window(64)
    play_rounds(window, 1, capacity=0)
    window.refused()
    assert window.size == 1
    assert play_rounds(window, 7, capacity=64)[-1] >= 32
