"""Requests that a strict server refuses are written another way, and the reply says so."""

import asyncio
import json
import threading
import time
from itertools import pairwise

import pytest

import callgauge
from callgauge.core.chat import Message, Request, Tool, ToolCall
from callgauge.core.errors import RequestError
from tests.support import vendors
from tests.support.models import QUESTION, WEATHER, ask, assert_fits, follow_up, with_model
from tests.support.server import Answer, completion, error

SYSTEM, USER = Message("system", "Be brief."), Message("user", "Hi.")
SAID = Message("assistant", "Hello.")
CALLED = (
    Message("assistant", tool_calls=(ToolCall("f", "{}", "call_long_id"),)),
    Message("tool", "1", tool_call_id="call_long_id"),
)


def roles(messages):
    return [one["role"] for one in messages]


RULES = {
    "user after tool": lambda m: ("tool", "user") in pairwise(roles(m)),
    "late system": lambda m: "system" in roles(m)[1:],
    "no user first": lambda m: [r for r in roles(m) if r != "system"][:1] != ["user"],
    "assistant last": lambda m: roles(m)[-1] == "assistant",
    "empty": lambda m: any(not (one["content"] or one.get("tool_calls")) for one in m),
    "twice": lambda m: any(a == b != "tool" for a, b in pairwise(roles(m))),
}
HISTORIES = [
    (USER, *CALLED, USER),
    (SYSTEM, SYSTEM, USER, SAID, SYSTEM, USER),
    (SYSTEM,),
    (SYSTEM, SAID, USER),
    (USER, SAID),
    (USER, Message("assistant"), Message("user")),
    (SYSTEM, SAID, SAID, USER, USER, *CALLED, SYSTEM, Message("assistant")),
]


def twice(server, request, **options):
    """The second reply, and how many requests it took once the first had shown the way."""

    async def use(model):
        await model.complete(request)
        before = len(server.seen)
        return await model.complete(request), len(server.seen) - before

    return with_model(server.url, use, **options)


@pytest.mark.parametrize("history", HISTORIES)
@pytest.mark.parametrize(
    "refusal", [error(400, "Invalid messages."), error(500, "Jinja Exception: No.")]
)
def test_a_history_gets_stand_ins_however_its_refusal_is_worded(server, history, refusal):
    def answer(seen):
        is_refused = any(rule(seen.body["messages"]) for rule in RULES.values())
        return refusal if is_refused else completion("Hi")

    server.answer = answer
    assert ask(server.url, Request(history)).notes == ("history_stand_in",)
    sent = json.dumps(server.seen[-1].body)
    assert all(sent.count(m.content) >= history.count(m) for m in history)


def test_a_refusal_of_something_else_changes_no_prompt(server):
    tool = Tool("f", "", WEATHER.parameters, {"response": {}})
    server.script(error(400, "Your region is not served."), completion("Hi"))
    with pytest.raises(RequestError, match="region"):
        ask(server.url, Request(HISTORIES[0], (tool,)))


def test_a_stand_in_is_learnt_and_changes_no_other_history(server):
    refusal = error(400, "Unexpected role 'user' after role 'tool'")
    rule = RULES["user after tool"]
    server.answer = lambda seen: refusal if rule(seen.body["messages"]) else completion("Hi")

    async def use(model):
        histories = [(SAID, *HISTORIES[0]), HISTORIES[0], (SAID, USER)]
        return [(await model.complete(Request(one))).notes for one in histories]

    assert with_model(server.url, use) == [("history_stand_in",), ("history_stand_in",), ()]
    assert [len(seen.body["messages"]) for seen in server.seen] == [5, 6, 5, 2]


@pytest.mark.parametrize("vendor", list(vendors.REPLIES))
def test_every_api_gets_a_stand_in_between_a_result_and_the_user(server, vendor):
    reply = vendors.REPLIES[vendor]("Hi", [])
    server.answer = lambda seen: reply if "(no text)" in str(seen.body) else error(400, "Bad turn.")
    assert ask(server.url, Request(HISTORIES[0]), name=f"{vendor}/m").message.content == "Hi"


@pytest.mark.parametrize(
    ("complaint", "is_refused"),
    [
        ("System role not supported", lambda m: "system" in roles(m)),
        (
            "Tool call id was call_long_id but must be a-z, A-Z, 0-9, with a length of 9.",
            lambda m: len(m[-1]["tool_call_id"]) != 9,
        ),
        (
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            lambda m: any(o["role"] == "assistant" and not o.get("reasoning_content") for o in m),
        ),
    ],
)
def test_a_complaint_that_names_its_cure_gets_it(server, complaint, is_refused):
    refusal = error(400, complaint)
    server.answer = lambda seen: refusal if is_refused(seen.body["messages"]) else completion("Hi")
    reply, requests = twice(server, Request((SYSTEM, SAID, USER, *CALLED)))
    assert (len(reply.notes), requests, len(server.seen)) == (1, 1, 3)
    assert "Be brief." in str(server.seen[-1].body)


def test_a_simulated_users_history_gets_a_stand_in_too(server, mirror):
    def answer(seen):
        if RULES["no user first"](seen.body["messages"]):
            return error(400, "Conversation must start with a user message")
        return completion("###STOP###" if seen.body["model"] == "u" and server.seen[3:] else "Hi")

    server.answer = answer
    options = {"base_url": server.url, "user_model": "openai/u", "limit": 1, "prompts": "builtin"}
    assert callgauge.run("tau/airline", "openai/m", **options).status == "complete"


def test_mistral_gets_extra_fields_in_the_description_and_its_own_seed(server):
    tool = Tool("f", "Gives a temperature.", WEATHER.parameters, {"response": {"type": "dict"}})
    where = ["body", "tools", 0, "function", "response"]
    detail = [{"loc": where, "msg": "Extra inputs are not permitted", "input": "temperature"}]
    refusal = Answer({"object": "error", "message": {"detail": detail}}, 422)
    has_extra = lambda seen: "response" in seen.body["tools"][0]["function"]  # noqa: E731
    server.answer = lambda seen: refusal if has_extra(seen) else completion("Hi")
    request = Request((USER,), (tool,), {"temperature": 0, "seed": 1})
    assert twice(server, request, name="mistral/m")[0].notes == ("tools_without_extras",)
    sent = server.seen[-1].body
    assert (sent["temperature"], sent["random_seed"], "seed" in sent) == (0, 1, False)
    assert sent["tools"][0]["function"]["description"].endswith('response: {"type": "dict"}')


def test_mistrals_thinking_is_read_and_echoed(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    server.script(completion(content := [thinking, {"type": "text", "text": "Hi"}]))
    reply = ask(server.url)
    ask(server.url, follow_up(QUESTION, reply))
    assert (reply.message.reasoning, reply.message.content) == ("Hm.", "Hi")
    assert server.seen[1].body["messages"][1]["content"] == content


def test_claude_may_drop_thinking_that_is_bound_to_an_older_prefix(server):
    from anthropic.types.beta import BetaThinkingConfigAdaptiveParam

    bound = error(400, "Invalid `signature`. The block is bound to a different conversation.")
    reply = vendors.anthropic("Hi", [])
    server.answer = lambda seen: reply if "block_binding" in str(seen.body) else bound
    options = {"name": "anthropic/m", "headers": {"anthropic-beta": "mine"}}
    reply, requests = twice(server, QUESTION, **options)
    seen = server.seen[-1]
    assert (reply.notes, requests) == (("unbound_thinking",), 1)
    assert seen.headers["anthropic-beta"] == "mine,thinking-binding-controls-2026-08-01"
    assert_fits(seen.body["thinking"], BetaThinkingConfigAdaptiveParam)
    assert seen.body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}


def test_anthropic_keeps_the_temperature_when_it_refuses_both(server):
    both = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    reply = vendors.anthropic("Hi", [])
    server.answer = lambda seen: both if {"temperature", "top_p"} <= seen.body.keys() else reply
    request = Request((USER,), sampling={"temperature": 0.001, "top_p": 1})
    assert ask(server.url, request, name="anthropic/m").notes == ("dropped_top_p",)


@pytest.mark.parametrize(
    ("suites", "users", "limit", "thinking"),
    [
        ({}, {"reasoning_effort": "16000"}, 32_000, "enabled"),
        ({"max_tokens": 4000}, {"reasoning_effort": "8000"}, 12_000, "enabled"),
        ({}, {"reasoning_effort": "8000", "max_tokens": 9000}, 9000, "enabled"),
        ({}, {"reasoning_effort": "none"}, 16_000, "disabled"),
    ],
)
def test_anthropics_limit_leaves_room_to_think(server, suites, users, limit, thinking):
    server.script(vendors.anthropic("Hi", []))
    ask(server.url, Request((USER,), sampling=suites), name="anthropic/m", sampling=users)
    sent = server.seen[0].body
    assert (sent["max_tokens"], sent["thinking"]["type"]) == (limit, thinking)
    assert "output_config" not in sent


@pytest.mark.parametrize("fields", [{"param": "include"}, {}])
def test_responses_does_without_include_for_a_model_without_reasoning(server, fields):
    refusal = error(400, "Encrypted content is not supported with this model.", **fields)
    reply = vendors.responses("Hi", [])
    server.answer = lambda seen: refusal if "include" in seen.body else reply
    assert twice(server, QUESTION, name="openai-responses/m")[1] == 1


def test_responses_does_not_echo_reasoning_that_nothing_follows(server):
    server.script(vendors.responses("", []))
    reply = ask(server.url, name="openai-responses/m")
    ask(server.url, follow_up(QUESTION, reply), name="openai-responses/m")
    assert roles(server.seen[1].body["input"]) == ["user", "assistant", "user"]


LIMITED = Request((USER,), sampling={"max_tokens": 4000})


def with_context(tokens, complaint, reply):
    def answer(seen):
        limit = seen.body.get("max_tokens", 1)
        return error(400, complaint.format(limit)) if 300 + limit > tokens else reply

    return answer


TOO_LARGE = "'max_tokens' is too large: {}. This model's maximum context length is 4096 tokens."
IN_TOTAL = "This model's maximum context length is 4096. You requested {} for the completion."


@pytest.mark.parametrize("complaint", [TOO_LARGE, IN_TOTAL])
def test_our_own_output_limit_gives_way_for_the_request_that_needs_it(server, complaint):
    server.answer = with_context(4096, complaint, completion("Hi"))
    reply, requests = twice(server, LIMITED)
    assert (reply.failure, reply.notes, requests) == (None, ("dropped_max_tokens",), 2)
    server.answer = with_context(200, complaint, completion("Hi"))
    assert ask(server.url, LIMITED).failure == "context_overflow"


def test_a_limit_that_the_api_requires_is_halved(server):
    server.answer = with_context(4096, IN_TOTAL, vendors.anthropic("Hi", []))
    assert ask(server.url, name="anthropic/m").notes == ("lowered_max_tokens",)
    assert [seen.body["max_tokens"] for seen in server.seen] == [16_000, 8000, 4000, 2000]
    server.answer = with_context(200, IN_TOTAL, None)
    assert ask(server.url, name="anthropic/m").failure == "context_overflow"


def test_the_users_own_limit_is_kept_and_is_no_fault_of_the_models(server):
    server.answer = with_context(4096, TOO_LARGE, completion("Hi"))
    with pytest.raises(RequestError, match="lower --max-tokens"):
        ask(server.url, LIMITED, sampling={"max_tokens": 4000})
    assert len(server.seen) == 1


def test_a_full_server_is_asked_again_with_no_other_role_beside(server):
    inside, lock = [0], threading.Lock()

    def answer(seen):
        with lock:
            inside[0] += 1
        time.sleep(0.02)
        with lock:
            is_full, inside[0] = inside[0] > 1, inside[0] - 1
        return error(500, "Context size has been exceeded.") if is_full else completion("yes")

    server.answer = answer
    models = ["openai/a", "openai/b"]
    runs = callgauge.run_many("toy/many", models, base_url=server.url, limit=10, max_retries=0)
    assert [run.scores["toy/many"].score for run in runs] == [1, 1]
    assert all(run.status == "complete" for run in runs)
    assert sum(run.summary.notes.get("server_full", 0) for run in runs) > 0


def test_a_request_that_is_cancelled_while_it_waits_to_be_alone_blocks_nothing():
    from callgauge.models.sharing import Sharing

    async def main():
        sharing = Sharing()
        await sharing.enter(is_alone=False)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(sharing.enter(is_alone=True), 0.01)
        await asyncio.wait_for(sharing.enter(is_alone=False), 5)

    asyncio.run(main())
