import asyncio
import math
import random

import pytest

from callgauge import InputError
from callgauge.analysis import perplexity
from callgauge.api.contamination import contamination
from callgauge.benchmarks.bfcl.benchmark import NON_LIVE
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.interop.bfcl import texts
from callgauge.models import logprobs
from tests.support import cli
from tests.support.server import error

LOCAL = "local/SmolLM2-135M-Instruct"


def echo(text, logprob):
    """As a Completions server whose tokens are characters. It generates one, too."""
    found = [None, *[logprob] * (len(text) - 1), -50.0]
    choice = {"logprobs": {"token_logprobs": found}}
    return {"choices": [choice], "usage": {"prompt_tokens": len(text)}}


def test_a_model_that_knows_the_older_set_is_found_out(bfcl, server):
    known = {task.data for task in texts.of(NON_LIVE)}

    def answer(seen):
        text = seen.body["prompt"]
        return (
            echo(text, -0.5 if text in known else -2) if server.seen[0] is not seen else error(503)
        )

    server.answer = answer
    result = contamination("openai/m", base_url=server.url, limit=30)
    assert result.non_live.perplexity == pytest.approx(math.exp(0.5))
    assert result.live.perplexity == pytest.approx(math.exp(2))
    assert result.live.char_nll == pytest.approx(2 * result.live.tokens / result.live.characters)
    assert 1.4 < result.char_nll_change.low < result.char_nll_change.high < 1.6
    assert {seen.path for seen in server.seen} == {"/v1/completions"}
    shown = cli(
        "contamination", "--model", "vllm/m", "--base-url", server.url, "--limit", 30
    ).stdout
    assert "The older set is the easier one" in shown
    assert "Scored: each task's messages" in shown


@pytest.mark.parametrize(
    "answer",
    [
        error(404),
        {"choices": [{"logprobs": None}]},
        {"choices": [{"logprobs": {"token_logprobs": [-1.0]}}], "usage": {"prompt_tokens": 90}},
        echo("abc", -9999),
    ],
)
def test_a_server_without_prompt_logprobs_gives_no_figure(bfcl, server, answer):
    server.script(answer)
    with pytest.raises(InputError, match="`echo`"):
        contamination("openai/m", base_url=server.url, limit=1)


def test_the_interval_covers_the_truth_95_times_in_100():
    chance = random.Random(1)

    def draw(level):
        lengths = [chance.randint(300, 1000) for _ in range(50)]
        return [(length, [-length * chance.gauss(level, 0.1)]) for length in lengths]

    changes = [perplexity.change(draw(0.5), draw(0.7)) for _ in range(1000)]
    assert 925 < sum(one.low < 0.2 < one.high for one in changes) < 970
    assert perplexity.change(draw(0.5)[:29], draw(0.7)).low is None


@pytest.mark.slow
def test_the_embedded_model_scores_a_text_as_transformers_does():
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")

    async def score():
        async with logprobs.connect(ModelSpec(LOCAL), RunLimits()) as scorer:
            return await scorer.logprobs("The capital of France is Paris.")

    # From transformers with the unquantised weights.
    assert asyncio.run(score()) == pytest.approx(
        [-10.72, -1.05, -1.98, -1.27, -0.76, -0.62], abs=0.4
    )


@pytest.mark.slow
def test_the_embedded_model_completes_the_check(bfcl, monkeypatch):
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")
    monkeypatch.setattr(texts, "MAX_CHARACTERS", 120)
    result = contamination(LOCAL, limit=1)
    assert 1 < result.non_live.perplexity < 1000
    assert 1 < result.live.perplexity < 1000
