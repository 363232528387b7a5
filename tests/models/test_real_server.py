"""Runs against llama.cpp's own server, through each of its routes, streamed and not."""

import json
from pathlib import Path

import pytest

import callgauge
from tests.support.llama_server import llama_server

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"]),
    pytest.mark.parametrize("provider", ["llamacpp", "anthropic", "openai-responses"]),
]

WEATHER = {
    "name": "get_weather",
    "description": "Get the temperature in a city.",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    },
}
OSLO = {
    "id": "oslo",
    "user": "What is the temperature in Oslo?",
    "expect": [{"get_weather": {"city": "Oslo"}, "$result": "17 degrees"}],
    "says": "17",
}


def weights(name):
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")
    from callgauge.models.local import weights

    try:
        return weights.find(name)
    except callgauge.InputError as error:
        pytest.skip(f"needs the embedded model: {error}")


@pytest.fixture(scope="module")
def sound():
    with llama_server(weights("granite-4.0-350m"), n_ctx=512, n_parallel=1) as url:
        yield url


@pytest.fixture(scope="module")
def without_parser():
    settings = {"n_ctx": 512, "n_parallel": 1, "force_pure_content_parser": True}
    with llama_server(weights("granite-4.0-350m"), **settings) as url:
        yield url


@pytest.fixture(scope="module")
def small():
    """Its four slots share room for one of the requests that it is sent, but not for two."""
    settings = {"n_ctx": 256, "n_parallel": 4, "kv_unified": True}
    with llama_server(weights("SmolLM2-135M-Instruct"), **settings) as url:
        yield url


def play(url, provider, stream, tasks, tools=(WEATHER,), **options):
    Path("s.json").write_text(json.dumps({"name": "s", "tools": tools, "tasks": tasks}))
    run = callgauge.run("s.json", f"{provider}/m", base_url=url, stream=stream, **options)
    assert run.status == "complete", run.summary.errors
    return run.summary


def blame(summary):
    return [(one.party, one.cause, one.count) for one in summary.blame]


def test_a_tool_conversation(sound, provider, stream):
    summary = play(sound, provider, stream, [OSLO])
    assert (summary.scores["s"].score, summary.notes, summary.warnings) == (1, {}, ())
    usage = summary.usage["agent"]
    assert (usage.replies, usage.streamed, usage.uncounted) == (2, 2 * stream, 0)
    assert usage.input > 300 and usage.output > 20
    assert not stream or 0 < usage.first_token < usage.seconds


def test_an_overflow(sound, provider, stream):
    summary = play(sound, provider, stream, [OSLO | {"user": "Is it cold in Oslo? " * 200}])
    assert (summary.scores["s"].score, blame(summary)) == (0, [("server", "context_overflow", 1)])


def test_a_server_without_a_tool_parser(without_parser, provider, stream):
    summary = play(without_parser, provider, stream, [OSLO])
    assert (summary.scores["s"].score, blame(summary)) == (0, [("server", "call_in_text", 1)])
    assert "tool parser" in summary.warnings[0] and not summary.scores["s"].comparable


def test_a_server_that_is_full_loses_no_episode(small, provider, stream):
    talk = f"{provider} {stream}. " + "The river runs past the old mill to the sea. " * 11
    tasks = [{"id": f"t{n}", "user": f"{n} {talk}", "expect": []} for n in range(2)]
    summary = play(small, provider, stream, tasks, (), sampling={"max_tokens": 4})
    assert summary.notes["server_full"] > 0
    assert (summary.scores["s"].score, summary.blame) == (1, [])
