"""The Chat Completions format, over real HTTP."""

import json

import pytest
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

from callgauge.core.chat import Message, Request, Tool, ToolCall, Usage
from callgauge.core.errors import RequestError
from callgauge.models.wire.chat import Chat
from tests.support.models import QUESTION, WEATHER, ask, assert_fits, follow_up, with_model
from tests.support.server import completion, error

OSLO = ("get_weather", '{"city": "Oslo"}')


def converse(server, first):
    """What is sent back as the assistant's turn after this reply."""
    server.script(first, completion("Cold."))
    reply = ask(server.url)
    ask(server.url, follow_up(QUESTION, reply))
    return reply, server.seen[-1].body["messages"][1]


def test_a_tool_conversation_fits_the_sdks_types(server):
    first = completion(None, [OSLO, OSLO])
    ChatCompletion.model_validate(first)
    reply, _ = converse(server, first)
    for seen in server.seen:
        assert seen.path == "/v1/chat/completions"
        assert_fits(seen.body, CompletionCreateParamsNonStreaming)
    messages = server.seen[1].body["messages"]
    assert messages[1] == first["choices"][0]["message"]
    assert [one["tool_call_id"] for one in messages[2:]] == ["call_0", "call_1"]
    assert (reply.model, reply.notes) == ("served-model", ())


def test_only_what_was_asked_for_is_sent(server):
    ask(server.url, Request((Message("user", "Hi"),)))
    assert server.seen[0].body == {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
    assert "authorization" not in server.seen[0].headers


def test_the_users_settings_override_the_suites(server):
    request = Request(QUESTION.messages, sampling={"temperature": 0, "max_tokens": 5})
    options = {"sampling": {"temperature": 1}, "extra_body": {"top_k": 3}, "headers": {"X-A": "b"}}
    ask(f"{server.url}/?api-version=1", request, name="openai/org/model", **options)
    (seen,) = server.seen
    del seen.body["messages"]
    assert seen.body == {"model": "org/model", "temperature": 1, "max_tokens": 5, "top_k": 3}
    assert (seen.path, seen.headers["x-a"]) == ("/v1/chat/completions?api-version=1", "b")


def test_openai_itself_gets_the_newer_name_of_the_output_limit():
    body = Chat("m", "https://api.openai.com/v1").write(Request((), sampling={"max_tokens": 5}))
    assert body == {"model": "m", "messages": [], "max_completion_tokens": 5}


@pytest.mark.parametrize(
    ("arguments", "kept", "echoed", "note"),
    [
        ({"a": 1.0}, '{"a": 1.0}', '{"a": 1.0}', "arguments_object"),
        ("", "", "{}", "arguments_empty"),
        (None, "", "{}", "arguments_empty"),
        ('"{}"', '"{}"', "{}", "arguments_not_object"),
        ([1], "[1]", "{}", "arguments_not_object"),
        ('{"a": ', '{"a": ', "{}", "arguments_invalid"),
    ],
)
def test_odd_arguments_are_kept_and_noted(server, arguments, kept, echoed, note):
    reply, echo = converse(server, completion(None, [("get_weather", arguments)]))
    assert (reply.message.tool_calls[0].arguments, reply.notes) == (kept, (note,))
    assert echo["tool_calls"][0]["function"]["arguments"] == echoed


def test_only_absent_and_repeated_ids_are_replaced(server):
    body = completion(None, [OSLO] * 3)
    for call, name in zip(
        body["choices"][0]["message"]["tool_calls"], [None, "a", "a"], strict=True
    ):
        call["id"] = name
    reply, echo = converse(server, body)
    assert [call["id"] for call in echo["tool_calls"]] == ["c00010000", "a", "c00010002"]
    assert reply.notes == ("ids_replaced",)


@pytest.mark.parametrize(
    ("content", "reasoning", "text"),
    [
        ("<think>\nHm.</think>\n\nYes </think>", "Hm.", "Yes </think>"),
        ("Hm.</think> Yes", "Hm.", "Yes"),
        ("\n<think>Hm, and", "Hm, and", ""),
        ("Use <think> tags", "", "Use <think> tags"),
    ],
)
def test_thinking_is_split_off_and_echoed_as_it_came(server, content, reasoning, text):
    reply, echo = converse(server, completion(content))
    assert (reply.message.reasoning, reply.message.content) == (reasoning, text)
    assert echo["content"] == content


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "reasoning_details"])
def test_reasoning_goes_back_in_the_field_it_came_in(server, field):
    body = completion(None, [OSLO], **{field: "Hm."})
    body["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"signature": "c2ln"}
    assert converse(server, body)[1] == body["choices"][0]["message"]


@pytest.mark.parametrize(
    ("body", "text", "notes"),
    [
        (completion(None, tool_calls=[]), "", ("empty",)),
        (completion(None, refusal="No."), "No.", ()),
        (completion([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]), "ab", ()),
        (completion("cut", finish="length"), "cut", ("truncated",)),
        (completion("fine", finish="something_new"), "fine", ()),
        ("\n\n" + json.dumps(completion("half \ud83d")), "half ?", ()),
    ],
)
def test_text_and_notes(server, body, text, notes):
    server.script(body)
    reply = ask(server.url)
    assert (reply.message.content, reply.message.tool_calls, reply.notes) == (text, (), notes)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (None, {"uncounted": 1}),
        ({"prompt_tokens": "9", "completion_tokens": 0}, {"output": 0, "uncounted": 1}),
        (
            {"prompt_tokens": 9, "completion_tokens": 4, "prompt_cache_hit_tokens": 6},
            {"input": 9, "output": 4, "cached": 6},
        ),
        (
            {
                "prompt_tokens": 9,
                "completion_tokens": 4,
                "prompt_tokens_details": {"cached_tokens": 5, "cache_write_tokens": 2},
                "completion_tokens_details": {"reasoning_tokens": 3},
            },
            {"input": 9, "output": 4, "cached": 5, "cache_written": 2, "reasoning": 3},
        ),
    ],
)
def test_unknown_usage_is_not_zero(server, usage, expected):
    server.script(completion("Hi") | {"usage": usage})
    used = ask(server.url).usage
    assert used == Usage(replies=1, seconds=used.seconds, unpriced=1, **expected)


def test_unsafe_names_get_distinct_stand_ins_and_come_back(server):
    names = ["a.b", "a_b", "a b", "9", "天气", "x" * 70, "x" * 71]
    request = Request(
        QUESTION.messages, tuple(Tool(name, "", {"type": "object"}) for name in names)
    )
    server.answer = lambda seen: completion(
        None, [(tool["function"]["name"], "{}") for tool in seen.body["tools"]]
    )
    reply = ask(server.url, request)
    assert [call.name for call in reply.message.tool_calls] == names
    ask(server.url, follow_up(request, reply))
    sent = [tool["function"]["name"] for tool in server.seen[1].body["tools"]]
    assert sent == ["a_b_2", "a_b", "a_b_3", "_9", "__", "x" * 64, "x" * 58 + "_2"]
    assert [
        call["function"]["name"] for call in server.seen[1].body["messages"][1]["tool_calls"]
    ] == sent


def test_a_call_that_the_suite_left_unanswered_gets_an_error_as_its_result(server):
    calls = Message("assistant", tool_calls=(ToolCall("f", "{}", "a"), ToolCall("f", "{", "b")))
    history = (calls, Message("tool", "1", tool_call_id="a"), Message("user", "Next."))
    ask(server.url, Request(history))
    sent = [(one.get("tool_call_id"), one["content"]) for one in server.seen[0].body["messages"]]
    assert sent[1:] == [("a", "1"), ("b", "Error: this call was not run."), (None, "Next.")]


def test_an_array_without_items_is_completed(server):
    schema = {"type": "object", "properties": {"a": {"type": "array", "items": {"type": "array"}}}}
    ask(server.url, Request(QUESTION.messages, (Tool("f", "", schema), WEATHER)))
    first, second = (tool["function"]["parameters"] for tool in server.seen[0].body["tools"])
    assert first["properties"]["a"]["items"] == {"type": "array", "items": {}}
    assert schema["properties"]["a"]["items"] == {"type": "array"}
    assert second == WEATHER.parameters


def test_a_parameter_named_items_is_not_taken_for_an_arrays_own(server):
    items = {"type": "array", "description": 'No ","items": here.'}
    ask(
        server.url,
        Request((), (Tool("f", "", {"type": "object", "properties": {"items": items}}),)),
    )
    sent = server.seen[0].body["tools"][0]["function"]["parameters"]
    assert sent["properties"]["items"] == items | {"items": {}}


COLD = Request(QUESTION.messages, sampling={"temperature": 0, "store": False})


def refuse_sampling(seen):
    for name in ("temperature", "store"):
        if name in seen.body:
            return error(400, f"Unsupported parameter: '{name}'.")
    return completion("Hi")


def test_a_refused_default_is_dropped_for_the_run_and_noted(server):
    server.answer = refuse_sampling

    async def twice(model):
        return [await model.complete(COLD), await model.complete(COLD)]

    for reply in with_model(server.url, twice):
        assert reply.notes == ("dropped_store", "dropped_temperature")
    assert len(server.seen) == 4


def test_a_refused_setting_of_the_users_is_an_error(server):
    server.answer = refuse_sampling
    with pytest.raises(RequestError, match="temperature"):
        ask(server.url, COLD, sampling={"temperature": 0.5})
    assert len(server.seen) == 1


def test_a_complaint_that_only_mentions_a_default_does_not_drop_it(server):
    bad_schema = error(400, "Invalid schema: 'temperature' has no type.")
    server.script(bad_schema, bad_schema, completion("Hi"))

    async def twice(model):
        with pytest.raises(RequestError):
            await model.complete(COLD)
        return await model.complete(COLD)

    assert with_model(server.url, twice).notes == ()
    assert server.seen[-1].body["temperature"] == 0
