import toy_benchmark as toy

import callgauge
from tests.support import cli
from tests.support.server import completion, error


def blame(run):
    return [(one.party, one.cause, one.count) for one in run.summary.blame]


def test_each_failure_is_counted_under_one_cause(server, monkeypatch):
    monkeypatch.setattr(toy.Toy, "defects", {"many_0": "Broken."})
    answers = {
        "many_0": completion("no", finish="length"),
        "many_1": completion("no"),
        "many_2": completion("ye", finish="length"),
        "many_3": completion("yes", finish="length"),
        "many_4": error(400, code="context_length_exceeded"),
        "many_5": error(400),
    }
    server.answer = lambda seen: answers[seen.body["messages"][0]["content"].split()[0]]
    run = callgauge.run("toy/many", "openai/m", base_url=server.url, tasks=answers)
    assert blame(run) == [
        ("model", "wrong", 1),
        ("server", "truncated", 1),
        ("server", "context_overflow", 1),
        ("server", "agent_error", 1),
        ("benchmark", "defect", 1),
    ]


def test_a_simulated_users_failure_is_not_the_agents(server):
    server.answer = lambda seen: completion(
        "Hi", finish="content_filter" if seen.body["model"] == "u" else "stop"
    )
    run = callgauge.run("toy/dialogue", "openai/m", base_url=server.url, user_model="openai/u")
    assert blame(run) == [("user", "user_error", 1)]


def test_a_server_without_a_tool_parser_is_named_in_the_summary(bfcl, server):
    server.script(completion('<tool_call>{"name": "f", "arguments": {}}</tool_call>'))
    options = ("--model", "openai/m", "--base-url", server.url, "--limit", 4)
    shown = cli("run", "bfcl/simple_python", *options).stdout
    assert "4 of 4 replies hold a call in their text" in shown
    assert (
        "server      4  The call was left in the text. Turn on the server's tool parser." in shown
    )


def every_report(run):
    callgauge.run("toy/many", "baseline/silent", name="base", limit=20)
    commands = [("show", run), ("runs",), ("leaderboard",), ("leaderboard", "--markdown")]
    commands += [("compare", "base", run), ("compare", run, "base", "--markdown")]
    yield from ("".join(cli(*one).stdout.splitlines()[:3]) for one in commands)
    yield cli("export", run).stderr


def test_over_a_tenth_on_the_server_opens_every_report(server):
    def play(cut):
        server.script(*[completion("ye", finish="length")] * cut, completion("yes"))
        return callgauge.run("toy/many", "openai/m", base_url=server.url, limit=20, name=f"r{cut}")

    assert play(2).summary.warnings == ()
    assert len(play(3).summary.warnings) == 1
    assert all("server is to blame in 3 of 20" in opening for opening in every_report("r3"))


def test_a_model_that_changes_in_mid_run_is_not_comparable(server):
    def play(suite, *bodies):
        server.script(*bodies)
        return callgauge.run(suite, "openai/m", base_url=server.url)

    yes, mark, other = completion("yes"), completion(None, [("write", "{}")]), {"model": "other"}
    assert play("toy/many", yes).scores["toy/many"].comparable
    changed = play("toy/many", yes, yes | other)
    assert not changed.scores["toy/many"].comparable
    assert "served-model (1)" in changed.summary.warnings[0]
    assert "changed" in play("toy/workshop", mark, mark, yes | other).summary.warnings[0]


def test_a_lost_call_that_passes_for_an_abstention_is_warned_of(bfcl, server):
    server.script(completion('<tool_call>{"name": "f", "arguments": {}}</tool_call>'))
    run = callgauge.run("bfcl/irrelevance", "openai/m", base_url=server.url, limit=4)
    assert (run.scores["bfcl/irrelevance"].score, run.summary.blame) == (1, [])
    assert "4 of 4 episodes, of which 4 passed" in run.summary.warnings[0]
