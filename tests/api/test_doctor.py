import json

import pytest
from msgspec.structs import replace

import callgauge
from callgauge.benchmarks.agentbench.machine import examine
from tests.support import cli, cli_json
from tests.support.server import completion, error

ANSWERS = {
    "capital": ("Paris.", []),
    "locker": ("4821", []),
    "celsius": ("It is 17 degrees.", []),
    "both at once": (None, [("get_weather", {"city": "Oslo"}), ("get_weather", {"city": "Lima"})]),
    "weather in Oslo": (None, [("get_weather", {"city": "Oslo, Norway"})]),
    "What time": (None, [("get_time", {"city": "Lima"})]),
    "French": ("Bonjour.", []),
    "apples": (None, [("place_order", {"order": {"items": [{"name": "apple", "quantity": 3}]}})]),
    "code word": ("Marmot", []),
}


def healthy(seen):
    last = seen.body["messages"][-1]["content"]
    text, calls = next(answer for cue, answer in ANSWERS.items() if cue in last)
    body = completion(text, [(name, json.dumps(given)) for name, given in calls])
    return body | {"usage": {"prompt_tokens": len(str(seen.body)) // 4, "completion_tokens": 5}}


def findings(server):
    checks = callgauge.doctor("openai/m", base_url=server.url)
    return {check.name: check.detail for check in checks if check.status in ("failed", "error")}


def test_a_healthy_endpoint_passes_in_ten_requests(server):
    server.answer = healthy
    assert "parallel calls" in cli("doctor", "--model", "openai/m", "--base-url", server.url).stdout
    assert len(server.seen) == 10


def change_message(**fields):
    def answer(seen):
        body = healthy(seen)
        if (message := body["choices"][0]["message"]).get("tool_calls"):
            message.update({name: change(message) for name, change in fields.items()})
        return body

    return answer


IN_TEXT = '[TOOL_CALLS][{"name": "get_weather", "arguments": {"city": "Oslo"}}]'


def stringified(message):
    function = message["tool_calls"][0]["function"]
    if "order" in (arguments := json.loads(function["arguments"])):
        function["arguments"] = json.dumps({"order": json.dumps(arguments["order"])})
    return message["tool_calls"]


def refusing_results(seen):
    return (
        error(400, "Unknown role") if seen.body["messages"][-1]["role"] == "tool" else healthy(seen)
    )


@pytest.mark.parametrize(
    ("answer", "failed", "hint"),
    [
        (
            change_message(content=lambda _: IN_TEXT, tool_calls=lambda _: []),
            ["single call", "tool choice", "parallel calls", "nested schema"],
            "tool parser",
        ),
        (change_message(tool_calls=lambda m: m["tool_calls"][:1]), ["parallel calls"], "two calls"),
        (
            lambda seen: completion("I cannot.") if "tools" in seen.body else healthy(seen),
            ["single call", "tool choice", "parallel calls", "tool result", "nested schema"],
            "does not show the model the tools",
        ),
        (change_message(tool_calls=stringified), ["nested schema"], "parser damaged"),
        (refusing_results, ["tool result"], "Unknown role"),
        (lambda seen: healthy(seen) | {"usage": None}, ["usage"], "no token counts"),
        (
            lambda seen: healthy(seen) | {"usage": {"prompt_tokens": 4096, "completion_tokens": 1}},
            ["long input"],
            "cuts long input silently",
        ),
    ],
)
def test_each_fault_of_a_server_is_named(server, answer, failed, hint):
    server.answer = answer
    found = findings(server)
    assert list(found) == failed
    assert all(hint in detail for detail in found.values())


def test_exit_codes(server):
    command = ("doctor", "--model", "openai/m", "--base-url", server.url)
    assert len(cli_json(*command, code=1)) == 11
    server.script(error(401))
    assert [check["status"] for check in cli_json(*command, code=3)] == ["error"]


def test_without_a_model_it_checks_this_machine(bfcl, tmp_path, monkeypatch):
    from callgauge.api.doctor import machine
    from callgauge.benchmarks.bfcl import BENCHMARK

    monkeypatch.setattr(machine, "all_benchmarks", lambda: [replace(BENCHMARK, examine=examine)])
    monkeypatch.setenv("GROQ_API_KEY", "gsk-hidden")
    monkeypatch.setenv("PATH", "")
    (tmp_path / "runs").write_text("a file where the folder should be")
    checks = {check.name: check for check in callgauge.doctor()}
    names = ("runs folder", "bfcl data", "sandbox", "database", "extra local")
    assert [checks[name].status for name in names] == ["failed", "ok", "absent", "absent", "ok"]
    assert checks["keys"].detail == "Set: GROQ_API_KEY."
    for program, code in (
        ("bwrap", 1),
        ("mmdebstrap", 0),
        ("newuidmap", 0),
        ("newgidmap", 0),
        ("mariadbd", 0),
    ):
        (tmp_path / program).write_text(f"#!/bin/sh\necho ' Ver 11.4.1-MariaDB'; exit {code}\n")
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    checks = {check.name: check for check in callgauge.doctor()}
    assert (checks["sandbox"].status, checks["database"].status) == ("absent", "ok")
    assert "does not work" in checks["sandbox"].detail


def test_an_unusable_database_fails_only_if_it_was_asked_for(tmp_path, monkeypatch):
    from callgauge.api.doctor import machine

    (tmp_path / "mysqld").write_text("#!/bin/sh\necho ' Ver 5.7.44'\n")
    (tmp_path / "mysqld").chmod(0o755)
    monkeypatch.setattr(
        machine, "all_benchmarks", lambda: [callgauge.Benchmark("a", "", [], examine=examine)]
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    for named, status in (("", "absent"), ("mysql://", "failed")):
        monkeypatch.setenv("CALLGAUGE_DATABASE", named)
        assert {one.name: one.status for one in callgauge.doctor()}["database"] == status
