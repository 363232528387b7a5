"""What a reply shows of its server, and what it shows of the model."""

import json

import pytest

import callgauge
from callgauge.core.chat import Message, Request, Tool
from callgauge.core.errors import RequestError
from tests.support.models import QUESTION, ask, follow_up, with_model
from tests.support.server import completion, error

CALL = '{"name": "lend", "arguments": {"days": 7}}'
LOAN = {"type": "object", "properties": {"shelf": {"type": "integer"}}}
PROPERTIES = {
    "loan": {"anyOf": [{"$ref": "#/$defs/Loan"}, {"type": "null"}]},
    "days": {"type": "integer"},
    "note": {"type": "string"},
}
LEND = Tool("lend", "", {"type": "object", "properties": PROPERTIES, "$defs": {"Loan": LOAN}})
LOOP = "Let me check the shelf again, and then the list. " * 9


def called(name="lend", **arguments):
    return completion(None, [(name, json.dumps(arguments))])


@pytest.mark.parametrize(
    ("body", "party", "cause"),
    [
        (completion(f"<tool_call>{CALL}</tool_call>"), "server", "call_in_text"),
        (completion(f"[TOOL_CALLS][{CALL}]"), "server", "call_in_text"),
        (completion("[lend(days=7)]"), "server", "call_in_text"),
        (completion(None, reasoning=f"<tool_call>{CALL}</tool_call>"), "server", "call_in_text"),
        (completion("No.", reasoning=f"<tool_call>{CALL}</tool_call>"), "model", "wrong"),
        (completion("You could use lend(days=7) for that."), "model", "wrong"),
        (completion(f"<tool_call>{CALL[:-1]}</tool_call>"), "model", "call_broken"),
        (completion(f"<tool_call>{CALL[:-9]}", finish="length"), "server", "truncated"),
        (completion("Well. " + LOOP + "Let me", finish="length"), "model", "repetition"),
        (completion(None, reasoning=LOOP, finish="length"), "model", "repetition"),
        (completion(None, [("lend", '{"days": 1' + "0" * 200)], "length"), "model", "repetition"),
        (completion("Hm, hm.", finish="repetition"), "model", "repetition"),
        (completion(str(list(range(200))), finish="length"), "server", "truncated"),
        (called(loan='{"shelf": 4}'), "server", "parser_damage"),
        (called("lend<|channel|>commentary", days=7), "server", "parser_damage"),
        (called("functions.lend", days=7), "server", "parser_damage"),
        (called(days="7\n</parameter>"), "server", "parser_damage"),
        (completion("Lending it.", finish="tool_calls"), "server", "parser_damage"),
        (called(note='{"shelf": 4}'), "model", "wrong"),
        (called(loan="{shelf 4}"), "model", "wrong"),
        (called(days="seven"), "model", "wrong"),
        (called("lender", days=7), "model", "wrong"),
    ],
)
def test_blame_is_fair_both_ways(server, tmp_path, body, party, cause):
    server.script(body)
    assert [(one.party, one.cause) for one in lend(server, tmp_path).blame] == [(party, cause)]


def lend(server, tmp_path, **arguments):
    task = {"id": "t", "user": "Lend it.", "expect": [{"lend": arguments or {"days": 7}}]}
    suite = {"name": "s", "tools": [LEND.document()], "tasks": [task]}
    (tmp_path / "s.json").write_text(json.dumps(suite))
    return callgauge.run("s.json", "openai/m", base_url=server.url).summary


def test_in_a_users_suite_no_arguments_are_an_empty_object(server, tmp_path):
    tool = {"name": "hours", "description": "", "parameters": {"type": "object", "properties": {}}}
    task = {"id": "t", "user": "When?", "expect": [{"hours": {}}]}
    (tmp_path / "s.json").write_text(json.dumps({"name": "s", "tools": [tool], "tasks": [task]}))
    server.script(completion(None, [("hours", "")]))
    assert callgauge.run("s.json", "openai/m", base_url=server.url).scores["s"].score == 1


def test_silence_after_a_result_is_no_fault_of_the_servers_unless_output_was_lost(server):
    server.script(completion(None, [("get_weather", "{}")]))
    request = follow_up(QUESTION, ask(server.url))
    for tokens, notes in ((2, ()), (40, ("empty",))):
        server.script(completion(None) | {"usage": {"completion_tokens": tokens}})
        assert ask(server.url, request).notes == notes


def counting(server, *tokens):
    server.script(*(completion("Hi") | {"usage": {"prompt_tokens": one}} for one in tokens))


@pytest.mark.parametrize(
    ("text", "tokens", "is_cut"),
    [
        ("The river runs past the old mill. " * 1000, 8000, False),
        ("The river runs past the old mill. " * 1000, 2050, True),
        ("The river runs past the old mill. " * 620, 4096, True),
        ("The river runs past the old mill. " * 510, 4096, False),
        ("-" * 50_000 + " " * 50_000, 900, False),
        ("The river runs past the old mill. " * 1000, 10, False),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_prompt_is_cut_if_it_counts_too_few_tokens(server, text, tokens, is_cut):
    counting(server, tokens)
    assert ask(server.url, Request((Message("user", text),))).notes == ("prompt_cut",) * is_cut


@pytest.mark.parametrize(("reasoning", "is_cut"), [("", True), ("Hm.", False)])
def test_a_conversation_is_cut_if_its_count_stops_growing(server, reasoning, is_cut):
    turn = (Message("assistant", "Hi", reasoning=reasoning), Message("user", "Go on."))

    async def use(model):
        requests = (Request((*QUESTION.messages, *turn * n), conversation="c") for n in range(3))
        return [(await model.complete(request)).notes for request in requests]

    counting(server, 3000, 3500, 3400)
    assert with_model(server.url, use) == [(), (), ("prompt_cut",) * is_cut]


@pytest.mark.parametrize("tokens", [1024, 141])
def test_the_two_cuts_of_a_real_ollama(server, tokens):
    """Version 0.24 with a context of 1,024 cut a long last message, and dropped an earlier one."""
    long = Message("user", "The river runs past the old mill and on to the sea. " * 110)
    later = (Message("assistant", "Noted."), Message("user", "Look it up."))
    counting(server, tokens)
    request = Request((long, *later) if tokens == 141 else (long,), QUESTION.tools)
    assert ask(server.url, request, name="ollama/m").notes == ("prompt_cut",)


def test_ollamas_refusal_of_tools_is_no_score(server):
    server.script(error(400, "registry.example/library/m:latest does not support tools"))
    with pytest.raises(RequestError, match="does not support tools"):
        ask(server.url, name="ollama/m")
