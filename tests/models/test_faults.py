"""Whatever goes wrong on the way, the scores are those of a clean run."""

import json
import random
import threading
from collections import Counter

import pytest

import callgauge
from tests.support import streams, vendors
from tests.support.server import Answer, error

pytestmark = pytest.mark.usefixtures("quick_retries")

BROKEN_OFF = {
    "openai": lambda body, why: body["choices"][0].update(finish_reason=why),
    "openai-responses": lambda body, why: body.update(status=why),
    "anthropic": lambda body, why: body.update(stop_reason=why),
    "gemini": lambda body, why: body["candidates"][0].update(finishReason=why),
}
ERRORS = [
    None,
    *(error(status) for status in (408, 429, 500, 503, 529)),
    error(503, "The context window pool is busy"),
    error(429, "Input is too long for this minute's tokens", {"retry-after-ms": "2"}),
    error(500, "context deadline exceeded"),
    error(200, code=502),
    Answer("<h1>Bad gateway</h1>", 502),
    Answer("{", headers={"content-length": 9, "connection": "close"}),
    {},
]
FULL = error(500, "Context size has been exceeded.")


class Faulty:
    """A model that is right in some tasks, behind a server that fails in each way."""

    def __init__(self, vendor, seed):
        self.vendor, self.seed = vendor, seed
        self.attempts, self.lock = Counter(), threading.Lock()

    def __call__(self, seen):
        history = json.dumps(
            next(seen.body[k] for k in ("messages", "input", "contents") if k in seen.body)
        )
        with self.lock:
            self.attempts[history] += 1
            attempt = self.attempts[history]
        rng = random.Random(f"{self.seed} {history} {attempt}")
        body, is_streamed = self.reply(history), streams.wants_stream(seen)
        fault = self.seed is not None and attempt < 5 and rng.choice("ffbucF.....")
        if fault == "f":
            return rng.choice(ERRORS)
        if fault == "F" and attempt == 1:
            return FULL
        if fault in ("b", "u"):
            body = vendors.REPLIES[self.vendor]("Let me" if fault == "b" else "", [])
            BROKEN_OFF[self.vendor](body, "abort" if fault == "b" else "OTHER")
        content = json.dumps(body).encode()
        if is_streamed:
            content = streams.encode(streams.EVENTS[self.vendor](body, rng))
        return content[: rng.randrange(len(content))] if fault == "c" else content

    def reply(self, history):
        number = int(history.partition("order ")[2][:2])
        if "shipped" in history or number % 5 == 0:
            return vendors.REPLIES[self.vendor]("It has shipped.", [])
        return vendors.REPLIES[self.vendor]("", [("get", {"n": number - (number % 3 == 0)})])


def task(n):
    calls = [{"get": {"n": n}, "$result": "shipped"}] if n % 2 else []
    return {"id": f"t{n}", "user": f"order {n}", "expect": calls, "says": "shipped"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("vendor", list(vendors.REPLIES))
def test_any_mix_of_transient_faults_gives_a_clean_runs_scores(server, tmp_path, vendor, stream):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    tools = [{"name": "get", "description": "Get an order.", "parameters": schema}]
    suite = {"name": "s", "tools": tools, "tasks": [task(n) for n in range(10, 40)]}
    (tmp_path / "s.json").write_text(json.dumps(suite))

    def scores(seed):
        server.answer = Faulty(vendor, seed)
        run = callgauge.run("s.json", f"{vendor}/m", base_url=server.url, stream=stream)
        return {one.task: one.verdict and one.verdict.score for one in run.episodes()}

    clean, requests = scores(None), len(server.seen)
    assert 0.3 < sum(clean.values()) / 30 < 0.7
    assert [scores(seed) for seed in range(3)] == [clean] * 3
    assert len(server.seen) > 5.5 * requests
