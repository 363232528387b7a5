"""Responses, Anthropic and Gemini over real HTTP, checked against the vendors' own types."""

import asyncio
import json
import re

import jsonschema
import pytest

import callgauge
from callgauge.benchmarks import find_suite, find_suites
from callgauge.benchmarks.bfcl import BENCHMARK
from callgauge.benchmarks.tsq import tasks as tsq_tasks
from callgauge.core.chat import Message, Request, Tool, ToolCall
from callgauge.core.environment import Context
from callgauge.core.errors import RequestError
from callgauge.core.journal import Journal
from callgauge.models.wire import Aliases
from callgauge.models.wire.anthropic import Anthropic
from callgauge.models.wire.gemini import Gemini
from tests.support import vendors
from tests.support.models import QUESTION, WEATHER, ask, assert_fits, follow_up
from tests.support.server import error

CITIES = [("get_weather", {"city": "Oslo"}), ("get_weather", {"city": "Lima"})]
BRIEF = Request((Message("system", "Be brief."), *QUESTION.messages), QUESTION.tools)
each_vendor = pytest.mark.parametrize("vendor", ["openai-responses", "anthropic", "gemini"])


def check_responses(request, reply):
    from openai.types.responses import Response, response_create_params

    assert_fits(request, response_create_params.ResponseCreateParamsNonStreaming)
    Response.model_validate(reply)


def check_anthropic(request, reply):
    from anthropic.types import Message, message_create_params

    assert_fits(request, message_create_params.MessageCreateParamsNonStreaming)
    Message.model_validate(reply)


def check_gemini(request, reply):
    """This SDK has no type for a whole request. Those of its parts refuse unknown fields."""
    from google.genai import types

    shapes = {"contents": types.Content, "tools": types.Tool, "systemInstruction": types.Content}
    shapes |= {"generationConfig": types.GenerationConfig, "toolConfig": types.ToolConfig}
    for field, value in request.items():
        for one in value if isinstance(value, list) else [value]:
            shapes[field].model_validate_json(json.dumps(one))
    types.GenerateContentResponse.model_validate_json(json.dumps(reply))


CHECKS = {"openai-responses": check_responses, "anthropic": check_anthropic, "gemini": check_gemini}


def converse(server, vendor, *steps, request=BRIEF, **options):
    bodies = [vendors.REPLIES[vendor](*step) for step in steps]
    server.script(*bodies)
    replies = []
    for _ in steps:
        replies.append(ask(server.url, request, name=f"{vendor}/m", **options))
        request = follow_up(request, replies[-1])
    return bodies, replies


@pytest.mark.slow
@each_vendor
def test_a_tool_conversation_fits_the_sdks_types(server, vendor):
    greeting = Message("assistant", "Hello.", (ToolCall("get_weather", "{broken", "c1"),))
    history = (
        BRIEF.messages[0],
        greeting,
        Message("tool", "", tool_call_id="c1"),
        *QUESTION.messages,
    )
    request = Request(history, BRIEF.tools, {"tool_choice": "auto", "store": False})
    steps = [("Checking.", CITIES), ("", CITIES[:1]), ("", []), ("Cold.", [])]
    sampling = {"max_tokens": 2000, "reasoning_effort": "low"}
    bodies, _ = converse(server, vendor, *steps, request=request, sampling=sampling)
    assert len(server.seen) == 4
    for seen, body in zip(server.seen, bodies, strict=True):
        CHECKS[vendor](seen.body, body)


@each_vendor
def test_a_reply_is_read_into_the_neutral_form(server, vendor):
    _, (reply,) = converse(server, vendor, ("Checking.", CITIES))
    calls = [(call.name, json.loads(call.arguments)) for call in reply.message.tool_calls]
    assert (reply.message.content, calls, reply.notes) == ("Checking.", CITIES, ())
    usage = reply.usage
    assert (usage.input, usage.cached, usage.output, usage.reasoning) == (30, 20, 9, 4)
    assert reply.model == "served-model"


def test_responses_echoes_every_item_and_is_not_strict(server):
    (first, _), _ = converse(server, "openai-responses", ("Checking.", CITIES), ("Cold.", []))
    seen = server.seen[1]
    assert seen.body["input"][2:] == first["output"] + [
        {"type": "function_call_output", "call_id": f"call_{n}", "output": "-3"} for n in (0, 1)
    ]
    assert (seen.path, seen.body["store"]) == ("/v1/responses", False)
    assert seen.body["include"] == ["reasoning.encrypted_content"]
    assert seen.body["tools"][0]["strict"] is False


def test_anthropic_echoes_thinking_and_answers_all_calls_in_one_message(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "its-own")
    monkeypatch.setenv("OPENAI_API_KEY", "another-provider's")
    (first, _), _ = converse(server, "anthropic", ("", CITIES), ("Cold.", []))
    seen = server.seen[1]
    _, turn, results = seen.body["messages"]
    assert turn == {"role": "assistant", "content": first["content"]}
    assert [block["tool_use_id"] for block in results["content"]] == ["toolu_0", "toolu_1"]
    assert (seen.path, seen.body["system"]) == ("/v1/messages", "Be brief.")
    assert (seen.headers["x-api-key"], "authorization" in seen.headers) == ("its-own", False)


def test_gemini_echoes_signatures_and_answers_all_calls_in_one_content(server):
    options = {"sampling": {"top_p": 0.5}, "extra_body": {"generationConfig": {"topK": 2}}}
    (first, _), _ = converse(server, "gemini", ("", CITIES), ("Cold.", []), **options)
    seen = server.seen[1]
    _, turn, results = seen.body["contents"]
    assert turn == first["candidates"][0]["content"]
    result = {"functionResponse": {"name": "get_weather", "response": {"output": "-3"}}}
    assert results == {"role": "user", "parts": [result, result]}
    assert seen.path == "/v1/models/m:generateContent"
    assert seen.body["generationConfig"] == {"topP": 0.5, "topK": 2}


def test_a_base_url_may_lack_its_version():
    assert Anthropic("m", "http://host").url() == "http://host/v1/messages"
    assert (
        Gemini("models/a b", "http://host").url()
        == "http://host/v1beta/models/a%20b:generateContent"
    )


@pytest.mark.parametrize(("api", "turns"), [(Anthropic, "messages"), (Gemini, "contents")])
def test_no_turn_is_empty_and_the_user_has_the_first_and_the_last(api, turns):
    history = (Message("assistant", "Hi."), Message("system", "Late."), Message("assistant", " "))
    sent = api("m", "").write(Request(history))[turns]
    assert [turn["role"] == "user" for turn in sent] == [True, False, True, False, True]
    assert all(
        piece["text"].strip() for turn in sent for piece in turn.get("content") or turn["parts"]
    )


@each_vendor
def test_reasoning_state_survives_a_resume(server, vendor):
    mark = vendors.REPLIES[vendor]("", [("write", {})])
    server.script(mark, error(401))
    callgauge.run("toy/workshop", f"{vendor}/m", base_url=server.url, name="r")
    server.script(mark, vendors.REPLIES[vendor]("Done.", []))
    assert callgauge.resume("r").scores["toy/workshop"].score == 1
    _, refused, resumed, _ = (seen.body for seen in server.seen)
    assert resumed == refused
    assert re.search("c2ln|c2VhbGVk", json.dumps(resumed))


@pytest.mark.parametrize(
    ("vendor", "change", "failure", "notes"),
    [
        ("openai-responses", {"status": "incomplete"}, None, ("truncated",)),
        (
            "openai-responses",
            {"incomplete_details": {"reason": "content_filter"}},
            "content_filter",
            (),
        ),
        ("anthropic", {"stop_reason": "max_tokens"}, None, ("truncated",)),
        ("anthropic", {"stop_reason": "refusal"}, "content_filter", ()),
        ("anthropic", {"stop_reason": "schema_enforcement_failed"}, "malformed_call", ()),
        ("gemini", {"candidates": [{"finishReason": "STOP"}]}, None, ("empty",)),
        ("gemini", {"candidates": [{"finishReason": "MAX_TOKENS"}]}, None, ("truncated", "empty")),
        ("gemini", {"candidates": [{"finishReason": "SPII"}]}, "content_filter", ()),
        (
            "gemini",
            {"candidates": [{"finishReason": "UNEXPECTED_TOOL_CALL"}]},
            "malformed_call",
            (),
        ),
        (
            "gemini",
            {"candidates": [], "promptFeedback": {"blockReason": "X"}},
            "content_filter",
            (),
        ),
    ],
)
def test_finish_reasons(server, vendor, change, failure, notes):
    server.script(vendors.REPLIES[vendor]("Hi", []) | change)
    reply = ask(server.url, name=f"{vendor}/m")
    assert (reply.failure, reply.notes) == (failure, notes)


@each_vendor
@pytest.mark.parametrize("body", [{}, {"output": None, "content": None, "candidates": []}])
def test_a_body_without_a_reply_is_never_an_empty_answer(server, vendor, body):
    server.script(body)
    with pytest.raises(RequestError, match="holds no"):
        ask(server.url, name=f"{vendor}/m")


def test_a_default_is_dropped_when_refused_under_the_apis_own_name(server):
    server.script(error(400, "maxOutputTokens is too large"), vendors.gemini("Hi", []))
    reply = ask(server.url, Request(QUESTION.messages, (), {"max_tokens": 9}), name="gemini/m")
    assert (reply.notes, "generationConfig" in server.seen[1].body) == (
        ("dropped_max_tokens",),
        False,
    )


@pytest.mark.parametrize("vendor", ["anthropic", "gemini"])
def test_refused_parameter_names_and_repeated_tools_get_stand_ins(server, vendor):
    properties = {"año": {"type": "float"}, "a_o": {"type": "any", "required": True}}
    odd = Tool("f", "", {"type": "dict", "properties": properties, "required": ["año"]})
    request = Request(QUESTION.messages, (odd, WEATHER, WEATHER))
    calls = [("f", {"a_o_2": 1.5, "a_o": 2}), ("get_weather_2", {"city": "Oslo"})]
    _, (reply, _) = converse(server, vendor, ("", calls), ("Done.", []), request=request)
    assert [(call.name, json.loads(call.arguments)) for call in reply.message.tool_calls] == [
        ("f", {"año": 1.5, "a_o": 2}),
        ("get_weather", {"city": "Oslo"}),
    ]
    sent = json.dumps(server.seen[1].body)
    schema = {"a_o_2": {"type": "number", "description": "año:"}, "a_o": {}}
    assert json.dumps({"type": "object", "properties": schema, "required": ["a_o_2"]}) in sent
    assert json.dumps({"a_o_2": 1.5, "a_o": 2}) in sent


def test_gemini_gets_no_keyword_that_it_refuses():
    properties = {"title": {"const": 1, "title": "T"}}
    tool = Tool("f", "", {"$schema": "", "properties": properties, "required": ["title", "gone"]})
    (declared,) = Gemini("m", "").write(Request((), (tool,)))["tools"][0]["functionDeclarations"]
    schema = {"properties": {"title": {"enum": [1]}}, "required": ["title"]}
    assert declared["parametersJsonSchema"] == schema


def assert_acceptable(tools, seen):
    """By the strictest of the APIs' rules."""
    sent = Aliases(tools, Gemini.parameter_names).apply(Request((), tools)).tools
    assert len({tool.name for tool in sent}) == len(tools) <= 128
    for tool in sent:
        assert re.fullmatch(r"[A-Za-z_][\w-]{0,63}", tool.name, re.ASCII)
        assert all(map(Gemini.parameter_names.fullmatch, tool.parameters.get("properties", ())))
        if (text := json.dumps(tool.parameters)) not in seen:
            seen.add(text)
            jsonschema.Draft202012Validator.check_schema(tool.parameters)


@pytest.mark.slow
def test_no_single_turn_task_is_lost_to_an_apis_rules(bfcl):
    async def examine():
        seen = set()
        for suite in BENCHMARK.suites[:13]:
            for task in suite.tasks("fc"):
                request = await suite.environment(task, Context("fc", 0, Journal())).start()
                assert_acceptable(request.tools, seen)
        return len(seen)

    assert asyncio.run(examine()) > 1000


def test_no_tau_or_tsq_task_is_lost_to_an_apis_rules(bfcl, mirror):
    """The scenarios offer the tools of both of tau-bench's domains."""
    suites = [(suite, None) for suite in find_suites(["tsq/bfcl", "tsq/tau_scenarios"])]
    suites += [(find_suite("xlam/60k"), mirror / "Salesforce/xlam-function-calling-60k")]
    suites += [(find_suite("toolace/dialogues"), mirror / "Team-ACE/ToolACE")]
    seen = set()
    for suite, folder in suites:
        options = {"data": str(folder / "sample.json")} if folder else {}
        for task in suite.configure(options=options).tasks("fc"):
            assert_acceptable(tsq_tasks.decode(task.data).tools, seen)
    assert len(seen) > 200
