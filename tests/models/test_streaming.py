"""A streamed reply is the whole one, and a stream that breaks is none."""

import json
import random
import time

import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import callgauge
from callgauge.core.errors import RequestError
from callgauge.core.run import RunLimits
from callgauge.models import http
from callgauge.models.opening import _APIS
from callgauge.models.providers import PROVIDERS
from callgauge.models.transient import TransientError
from tests.support import cli, streams, vendors
from tests.support.models import ask
from tests.support.server import Answer, completion, error
from tests.support.streams import streamed, wants_stream

each_api = pytest.mark.parametrize("vendor", list(vendors.REPLIES))
STREAM = RunLimits(max_retries=0, stream=True)
CALLS = [("get_weather", {"city": "Tromsø"}), ("get_weather", {})]
texts = st.text(st.characters(codec="utf-8"), max_size=30)
calls = st.lists(st.tuples(st.sampled_from("fg"), st.dictionaries(texts, texts)), max_size=3)


def events_of(vendor, text="Checking.", made=CALLS, seed=0):
    return streams.EVENTS[vendor](vendors.REPLIES[vendor](text, made), random.Random(seed))


def rebuilt(vendor, pieces):
    api = _APIS[PROVIDERS[vendor].api]("m", "")
    stream = api.stream()
    for piece in pieces:
        stream.feed(piece)
    return api.read(json.loads(stream.close()))


@each_api
@settings(max_examples=60)
@given(texts, calls, st.integers(0, 2**32), st.sampled_from(["\n", "\r\n"]))
def test_a_reply_streamed_in_any_pieces_equals_the_whole_one(vendor, text, made, seed, newline):
    whole = _APIS[PROVIDERS[vendor].api]("m", "").read(vendors.REPLIES[vendor](text, made))
    content = streams.encode(events_of(vendor, text, made, seed), newline)
    rng = random.Random(seed)
    pieces = [
        small for large in streams.pieces(content, rng) for small in streams.pieces(large, rng)
    ]
    assert rebuilt(vendor, pieces) == whole


@each_api
def test_a_stream_that_is_cut_anywhere_is_no_shorter_reply(vendor):
    content = streams.encode(events_of(vendor))
    whole, retried = rebuilt(vendor, [content]).message, 0
    for end in range(len(content)):
        try:
            assert rebuilt(vendor, [content[:end]]).message == whole
        except TransientError:
            retried += 1
    assert retried > 0.85 * len(content)


@pytest.mark.slow
def test_these_events_fit_the_sdks_types():
    from anthropic.types import RawMessageStreamEvent
    from google.genai.types import GenerateContentResponse
    from openai.types import chat, responses

    shapes = {
        "openai": chat.ChatCompletionChunk,
        "openai-responses": responses.ResponseOutputItemDoneEvent,
        "anthropic": RawMessageStreamEvent,
        "gemini": GenerateContentResponse,
    }
    for vendor, shape in shapes.items():
        events = [one for one in events_of(vendor) if one not in ("[DONE]", {"type": "ping"})]
        adapter = pydantic.TypeAdapter(shape)
        for event in events[2:-1:2] if vendor == "openai-responses" else events:
            assert adapter.validate_json(json.dumps(event))


@each_api
def test_a_stream_is_asked_for_and_timed(server, vendor):
    server.script(streamed(*events_of(vendor)))
    reply = ask(f"{server.url}?team=a", name=f"{vendor}/m", limits=STREAM)
    (seen,) = server.seen
    assert wants_stream(seen) and "team=a" in seen.path
    assert ("stream_options" in seen.body) == (vendor == "openai")
    assert (len(reply.message.tool_calls), reply.notes, reply.usage.streamed) == (2, (), 1)
    assert 0 < reply.usage.first_token <= reply.usage.seconds


def test_the_first_token_is_not_the_first_event():
    for vendor, opening in (("openai", 1), ("openai-responses", 1), ("anthropic", 2)):
        stream, events = _APIS[PROVIDERS[vendor].api].stream(), events_of(vendor)
        stream.feed(streams.encode(events[:opening]))
        assert not stream.has_begun
        stream.feed(streams.encode(events[opening:]))
        assert stream.has_begun


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def call(name, arguments, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "events",
    [
        [call("f", '{"a":1}', index=0, id="x"), call("g", "{}", index=0, id="y")],
        [call("f", '{"a":1}', id=""), call("g", "{}", id="")],
        [call("f", '{"a"', index=0, id="x"), call("g", "{}", index=1), call("f", ":1}", index=0)],
        [call("f", "", index=0), call(None, '{"a":1}', index=0), call("g", "{}", index=1)],
    ],
)
def test_calls_are_told_apart_however_a_server_numbers_them(events):
    made = rebuilt("openai", [streams.encode([*events, delta("tool_calls")])]).message.tool_calls
    assert [(one.name, one.arguments) for one in made] == [("f", '{"a":1}'), ("g", "{}")]


def test_reasoning_state_is_rebuilt_from_its_pieces():
    def thought(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    def detail(**fields):
        return [{"type": "reasoning.text", "index": 0, **fields}]

    events = [delta(content=thought("H")), delta(content=thought("m")), delta(content="Hi")]
    events += [delta(reasoning_details=detail(text=piece)) for piece in "ab"]
    events += [delta(reasoning_details=detail(signature="s")), "[DONE]"]
    assert rebuilt("openai", [streams.encode(events)]).message.state["fields"] == {
        "content": [*thought("Hm"), {"type": "text", "text": "Hi"}],
        "reasoning_details": detail(text="ab", signature="s"),
    }


def test_a_character_that_is_split_between_events_is_whole(server):
    halves = [json.dumps(delta(content=half)) for half in ("\ud83d", "\ude00")]
    server.script(streamed(*halves, delta("stop") | {"x_groq": {"usage": {"prompt_tokens": 3}}}))
    reply = ask(server.url, limits=STREAM)
    assert (reply.message.content, reply.usage.input) == ("😀", 3)


def test_an_error_in_a_stream_means_what_it_would_outside(server):
    failed = {"code": "tool_use_failed", "message": "No.", "failed_generation": "<function=f{"}
    server.script(streamed(delta(role="assistant"), {"error": failed}, "[DONE]"))
    reply = ask(server.url, limits=STREAM)
    assert (reply.failure, reply.message.content) == ("malformed_call", "<function=f{")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        (streams.encode([{"type": "error", "error": {"type": "overloaded_error"}}]), "busy"),
        (streams.encode([{"type": "error", "code": "rate_limit_exceeded", "message": ""}]), "busy"),
        (b'error: {"code": 503, "message": "Loading model"}\n\n', "unavailable"),
        (b'{\n "error": {"code": 429}\n}\n', "busy"),
        (b"data: {broken\n\n", "transient"),
        (b"", "unexplained"),
    ],
    ids=str,
)
def test_a_stream_that_ends_badly_is_retried(server, ending, cause):
    server.script(streams.encode([delta(content="Let me")]) + ending)
    with pytest.raises(RequestError) as caught:
        ask(server.url, limits=STREAM)
    assert caught.value.__cause__.cause == cause


@pytest.mark.parametrize("limit", ["MAX_RESPONSE_BYTES", "MAX_STREAM_BYTES"])
def test_a_stream_is_bounded(server, monkeypatch, limit):
    monkeypatch.setattr(http, limit, 1000)
    server.script(streamed(*[delta(content="x" * 100)] * 11, "[DONE]"))
    assert ask(server.url, limits=STREAM).failure == "too_large"


def many(server, **options):
    run = callgauge.run("toy/many", "openai/m", base_url=server.url, limit=12, **options)
    return run.summary


YES = streamed(delta(content="yes"), delta("stop"), "[DONE]")


@pytest.mark.parametrize("unasked", [YES, error(400, "Stream must be set to true")])
def test_a_server_that_only_streams_is_recognised_at_once(server, unasked):
    server.answer = lambda seen: YES if wants_stream(seen) else unasked
    summary = many(server, concurrency=1)
    assert (summary.scores["toy/many"].score, summary.notes) == (1, {"streamed": 12})
    assert sum(not wants_stream(seen) for seen in server.seen) == 1


def test_a_refusal_of_the_usage_option_drops_only_that(server):
    refusal = error(400, "Unknown field: stream_options")
    server.answer = lambda seen: refusal if "stream_options" in seen.body else YES
    assert ask(server.url, limits=STREAM).message.content == "yes"


@pytest.mark.parametrize("cut", [Answer("<h1>Gateway Time-out</h1>", 504), None])
def test_a_gateway_that_cuts_idle_requests_turns_streaming_on(server, quick_retries, cut):
    server.answer = lambda seen: YES if wants_stream(seen) else time.sleep(0.5) or cut
    assert many(server, concurrency=1).scores["toy/many"].score == 1
    assert 3 <= len(server.seen) - 12 <= 6


@pytest.mark.parametrize("can_stream", [True, False])
def test_a_gateway_that_streaming_cannot_please_is_not_paid_nine_times(
    server, quick_retries, can_stream, monkeypatch
):
    def answer(seen):
        if wants_stream(seen) and not can_stream:
            return error(400, "Streaming is not supported")
        return Answer("", 504)

    monkeypatch.setattr("callgauge.models.cuts.GatewayCuts.is_timer", lambda self, seconds: True)
    server.answer = answer
    with pytest.raises(RequestError, match=r"--stream does not help.*\(4 attempts"):
        ask(server.url, limits=RunLimits())


def test_the_summary_gives_the_time_to_first_token(server):
    server.answer = lambda seen: YES if wants_stream(seen) else completion("no")
    options = ("--model", "openai/m", "--base-url", server.url, "--limit", 2, "--stream")
    assert "Time to the agent's first token: median" in cli("run", "toy/many", *options).stdout
