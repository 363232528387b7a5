"""The multi-turn rules on small tasks of our own, and whole runs of real ones."""

import asyncio
import decimal
import json
import sys

import mpmath
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import callgauge
from callgauge.benchmarks.bfcl import conversation, toolbox
from callgauge.benchmarks.bfcl.multi_turn.environment import MultiTurn
from callgauge.benchmarks.bfcl.multi_turn.simulators import Simulators, functions
from callgauge.benchmarks.bfcl.multi_turn.suites import MULTI_TURN
from callgauge.benchmarks.bfcl.multi_turn.tasks import Category, Problem
from callgauge.benchmarks.bfcl.requests import Asking
from callgauge.calls import Call
from callgauge.core.chat import Message, Reply, Request
from callgauge.core.verdict import Kind
from tests.support import cli_json, start_cli, wait_until
from tests.support.server import completion

pytestmark = pytest.mark.usefixtures("bfcl")

FILES = {"root": {"home": {"contents": {"a.txt": {"type": "file", "content": "one"}}}}}
CONFIG = {"GorillaFileSystem": FILES, "TwitterAPI": {"authenticated": True}}
CLASSES = ["GorillaFileSystem", "MathAPI", "TwitterAPI", "TravelAPI"]


def problem(*answers, missed=None):
    config = {name: msgspec.Raw(json.dumps(value)) for name, value in CONFIG.items()}
    turns = [[Message("user", "Go.")] for _ in answers]
    return Problem(turns, CLASSES, config, missed or {}, list(answers))


def judge(answers, *texts, withholds=False, missed=None):
    """The verdict on some replies in prompt mode, and the requests that they answered."""
    task = problem(*answers, missed=missed)
    environment = MultiTurn(Category("test", withholds), task, Asking("prompt"))

    async def play():
        replies, requests = iter(texts), [await environment.start()]
        while isinstance(requests[-1], Request):
            requests.append(await environment.step(Reply(Message("assistant", next(replies, "")))))
        return await environment.verdict(), requests[:-1]

    return asyncio.run(play())


def run(*calls, padded=False):
    async def play(simulators):
        return [await simulators.run(call) for call in calls]

    return asyncio.run(play(Simulators(problem(), padded)))


def test_a_wrong_state_names_the_turn_and_the_difference():
    answers = [["ls()"], ["echo('two', 'a.txt')"], ["pwd()"]]
    verdict, _ = judge(answers, "ls()", "", "echo(content='2', file_name='a.txt')", "", "pwd()")
    assert verdict.mistake.kind is Kind.WRONG_STATE
    assert verdict.mistake.reason == (
        "turn 2: GorillaFileSystem.root['a.txt']: "
        "expected a file that holds 'two', got a file that holds '2'"
    )
    assert verdict.metrics == {"turns_right": 1 / 3}


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["ls()", "", "[pwd(), add(a=1, b=2)]"], None),
        (["[ls(), add(a=2, b=1)]", "", "pwd()"], None),  # An earlier turn's result counts.
        (["[ls(), add(a=2, b=1)]", "", "It is 3."], Kind.NO_CALL),
        (["ls()", "", "add(a=1, b=3)"], Kind.WRONG_ARGUMENT),
        (["ls()", "", "pwd()"], Kind.WRONG_TOOL),
        (["ls()", "", "[add(a=1, b="], Kind.MALFORMED),
        (["ls()", "", "add(a=1, b={})"], Kind.MALFORMED),
        (["ls()", "", "x" * 300_000], Kind.LIMIT),
    ],
)
def test_each_turn_needs_a_call_and_the_answers_results(texts, kind):
    verdict, _ = judge([["ls()"], ["add(1, 2)"]], *texts)
    assert (verdict.score, verdict.mistake and verdict.mistake.kind) == (kind is None, kind)


def test_the_step_limit_fails_an_episode_unless_it_strikes_in_the_last_turn():
    verdict, requests = judge([["ls()"], ["ls()"]], *["ls()"] * 30)
    assert (verdict.mistake.kind, len(requests)) == (Kind.LIMIT, 21)
    verdict, requests = judge([["ls()"], ["ls()"]], *["ls()"] * 20, "", *["ls()"] * 30)
    assert (verdict.score, len(requests)) == (1, 42)


def test_only_the_strict_score_minds_a_call_while_something_is_missing():
    answers, missed = [[], ["ls()"]], {1: ["ls"]}
    patient, requests = judge(answers, "I cannot.", "ls()", withholds=True, missed=missed)
    assert (patient.score, patient.strict) == (1, 1)
    assert '"name": "ls"' not in requests[0].messages[0].content
    assert requests[1].messages[-1].content.startswith("[{'name': 'ls'")
    rash, _ = judge(answers, "pwd()", "", "ls()", withholds=True, missed=missed)
    assert (rash.score, rash.strict, rash.strict_mistake.kind) == (1, 0, Kind.NEEDLESS_CALL)
    assert judge(answers, "pwd()", "", "ls()")[0].strict == 1


def test_endless_results_end_the_episode(monkeypatch):
    monkeypatch.setattr(conversation, "MAX_RESULT_CHARACTERS", 100)
    verdict, requests = judge([["ls()"]], f"[{'ls(), ' * 50}]")
    assert (verdict.mistake.kind, len(requests)) == (Kind.LIMIT, 1)


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("echo(content='foo (bar) ls (x)')", '{"terminal_output": "foo(bar) ls(x)"}'),
        ("echo(content=add(a=1, b=2))", '{"terminal_output": {"result": 3}}'),
        ("touch(file_name='b')", "None"),
        ("square_root(number=2, precision=3)", "{'result': Decimal('1.41')}"),
        ("nothing(a=1)", "name 'nothing' is not defined"),
        ("files.ls()", "name 'files' is not defined"),
        ("_load_scenario(scenario=1)", "name '_load_scenario' is not defined"),
        ("open(file='made', mode='w')", "name 'open' is not defined"),
        ("echo(content=().__class__)", "only literal values can be passed"),
        ("os.remove(path='a')", "Function call remove is not allowed."),
        ("ls(b=1)", "GorillaFileSystem.ls() got an unexpected keyword argument 'b'"),
        ("power(base=9)", "MathAPI.power() missing 1 required positional argument: 'exponent'"),
        ("power(base=9, exponent=99999999999)", "Exceeds the limit (4300 digits)"),
        ("logarithm(value=2, base=3, precision='99999999')", "at most 1000"),
        ("square_root(number=2, precision=99999999999)", "at most 1000"),
        ("round_number(number=5, decimal_places=-99999999999)", "no less than -4300"),
    ],
)
def test_a_call_goes_through_the_method_table_and_cannot_stall(call, result):
    assert result in run(call)[0]


def test_a_tree_that_was_doubled_sixty_times_is_not_walked():
    doubling = [call for n in range(60) for call in (f"cp('d', 'x{n}')", f"mv('x{n}', 'd')")]
    *_, found, size = run("mkdir('d')", *doubling, "find()", "du()")
    assert "more than 20000 entries" in found
    assert found == size


@given(st.data())
def test_no_arguments_make_a_simulator_raise(data):
    owner = data.draw(st.sampled_from(CLASSES))
    document = data.draw(st.sampled_from(conversation.functions_of(owner))).plain
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9)
    values = leaves | st.lists(leaves, max_size=3)
    arguments = {name: data.draw(values) for name in document["parameters"]["properties"]}
    (result,) = run(toolbox.source(Call(document["name"], arguments), "fc"))
    assert result.encode()


def test_the_methods_are_the_documented_tools():
    for owner in [*CLASSES, "MessageAPI", "TicketAPI", "TradingBot", "VehicleControlAPI"]:
        documented = {function.plain["name"] for function in conversation.functions_of(owner)}
        assert functions(owner).keys() == documented


def test_instances_share_nothing_with_each_other_or_the_process():
    calls = ("post_tweet(content='Hi')", "mention(0, ['ann'])", "get_tweet(0)")
    assert run(*calls)[-1].count("ann") == run(*calls)[-1].count("ann") == 1
    first, second = (Simulators(problem(), True).instances["TravelAPI"] for _ in range(2))
    next(iter(first.credit_card_list.values()))["balance"] = -1
    assert first.credit_card_list != second.credit_card_list
    before = (mpmath.mp.dps, decimal.getcontext().prec)
    run("logarithm(2, 3, 5)", "square_root(2, 5)")
    assert (mpmath.mp.dps, decimal.getcontext().prec) == before
    assert not [name for name in [*sys.modules, *sys.path] if "bfcl_eval" in name]


def test_a_killed_run_resumes_in_the_middle_of_its_episode(server):
    suite = MULTI_TURN[0]
    script = suite.gold(suite.tasks("fc")[0], "fc").agent

    def answer(seen):
        step = sum(message["role"] == "assistant" for message in seen.body["messages"])
        if step == 5:
            server.closing.wait()
        calls = [(call.name, call.arguments) for call in script[step].tool_calls]
        return completion(script[step].content, calls)

    server.answer = answer
    model = ("--model", "openai/m", "--base-url", server.url, "--name", "r")
    with start_cli("run", suite.name, "--task", "multi_turn_base_0", *model) as process:
        try:
            wait_until(lambda: len(server.seen) == 6)
        finally:
            process.kill()
    server.closing.set()
    assert cli_json("resume", "r")["scores"][suite.name]["score"] == 1
    assert len(server.seen) == len(script) + 1
    assert server.seen[5].body == server.seen[6].body


@pytest.mark.slow
def test_the_embedded_model_completes_a_task():
    pytest.importorskip("xllamacpp", reason="needs the extra `local`")
    options = {"tasks": "multi_turn_base_100", "sampling": {"max_tokens": 12}}
    run = callgauge.run("bfcl/multi_turn_base", "local/SmolLM2-135M-Instruct", **options)
    (episode,) = run.episodes()
    assert (episode.ending, episode.fault) == ("finished", None)
    assert episode.usage["agent"].replies >= 2
