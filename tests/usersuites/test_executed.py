import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import callgauge
from callgauge import InputError
from callgauge.api.check import check
from callgauge.benchmarks import find_suite
from tests.support import ROOT, start_cli, wait_until
from tests.support.processes import offspring, wait_until_gone
from tests.support.server import Answer, completion, error
from tests.usersuites.support import line, play_all, suite, task

FUNCTIONS = """
import os, subprocess, sys
from pathlib import Path

Path("loaded").touch()
_total = 0

def add(amount: int) -> int:
    global _total
    print("Noise on standard output.", flush=True)
    if amount > 10:
        raise ValueError("Too much.")
    _total += amount
    return _total

async def read() -> dict:
    return {"total": _total, "files": os.listdir(os.environ["CALLGAUGE_SCRATCH"])}

def act(how: str) -> object:
    Path(f"pid-{how}").write_text(str(os.getpid()))
    Path(os.environ["CALLGAUGE_SCRATCH"], how).touch()
    if how == "raise":
        1 / 0
    if how == "hang":
        subprocess.run(["sleep", "60"])
    if how == "die":
        print("Goodbye.", file=sys.stderr, flush=True)
        os._exit(7)
    return {"flood": "x" * 2_000_000, "odd": object()}.get(how)
"""
PYTHON = "python: tools.py\ntools: [add, act]\n"
STATE = "state: [{read: {}, $result: {$contains: {total: 12}}}]"


@pytest.fixture(autouse=True)
def functions(runs):
    Path("tools.py").write_text(FUNCTIONS)


def add(amount):
    return "add", {"amount": amount}


def played(file, *scripts):
    return play_all(*(line(file, *said) for said in scripts), allow_code=True)


def is_running(pid_file):
    try:
        os.kill(int(Path(pid_file).read_text()), 0)
    except ProcessLookupError:
        return False
    return True


def test_the_state_decides_and_each_episode_starts_afresh():
    file = task(f"setup: [add: {{amount: 1}}]\n{STATE}", PYTHON)
    retried, wrong = played(
        file, [add(11), add("6"), [add(6.0), add(5)], "Done."], [add(1), "Done."]
    )
    assert (retried.score, retried.metrics) == (1, {"tool_errors": 2})
    assert retried.observations == (
        "Error: Too much.",
        "Error: Invalid arguments: Expected `int`, got `str` - at `$.amount`",
        *("7", "12"),
    )
    assert wrong.kind == "wrong_state"
    assert wrong.reason == "expected 12 for `total` of the result of `read`, got 2"


def test_a_refused_probe_fails_unless_a_refusal_is_expected():
    for keys, kind in (
        ("{amount: 11}, $result: {$contains: much}", "wrong_state"),
        ("{amount: 11}, $refused: true, $result: {$contains: much}", None),
        ("{amount: 11}, $refused: true, $result: {$contains: little}", "wrong_state"),
        ("{amount: 1}, $refused: true", "wrong_state"),
    ):
        assert played(task(f"state: [{{add: {keys}}}]", PYTHON), ["No."])[0].kind == kind


def test_a_refused_call_counts_as_not_made_unless_a_refusal_is_expected():
    file = task("expect: [add: {amount: {$any: true}}]", PYTHON)
    gave_up, retried = played(file, [add(11), "No."], [add(11), add("5"), add(5), "Done."])
    assert gave_up.reason.endswith('got one that was refused with "Error: Too much."')
    assert (gave_up.score, retried.score, retried.metrics) == (0, 1, {"tool_errors": 2})
    file = task("expect: [{add: {amount: {$any: true}}, $refused: true}]", PYTHON)
    refused, accepted = played(file, [add(11), "No."], [add(1), "Done."])
    assert (refused.score, accepted.reason) == (
        1,
        "expected a refusal from `add`, got the result 1",
    )


def test_null_means_the_default_which_may_be_a_list():
    Path("tools.py").write_text("""
from dataclasses import dataclass

@dataclass
class Box:
    size: int = 2

def f(n: int, boxes: list[Box], prio: int = 3, opts: list[str] = ["a"], due: int | None = 1):
    return [boxes, prio, opts, due]
""")
    nulls = {"n": 1, "boxes": [{"size": None}], "prio": None, "opts": None, "due": None}
    file = task("allow: f", "python: tools.py\n")
    (result,) = played(file, [("f", nulls), ("f", nulls | {"n": None}), "Done."])
    assert result.observations[0] == '[[{"size": 2}], 3, ["a"], null]'
    assert "got `null` - at `$.n`" in result.observations[1]
    (tool,) = find_suite(file, allow_code=True).tasks("fc")[0].data.offered.tools
    assert tool.parameters["properties"]["opts"]["default"] == ["a"]


def test_a_result_is_checked_and_a_wrong_call_is_not_run():
    file = task("expect: [{add: {amount: {$any: true}}, $result: 5}]", PYTHON)
    right, wrong, stray = played(file, [add(5)], [add(4)], [[("act", {"how": "x"}), add(5)]])
    assert (right.score, wrong.reason) == (1, "expected 5 for the result of `add`, got 4")
    assert (stray.score, stray.observations) == (0, ())
    assert not Path("pid-x").exists()
    (peeking,) = played(task(STATE, PYTHON), [("read", {})])
    assert (peeking.reason, peeking.observations) == ("it called `read`, which is not offered", ())


@pytest.mark.slow
def test_a_tool_that_breaks_costs_only_its_own_episode_its_score(server):
    def answer(seen):
        how, *later = (message["content"] for message in seen.body["messages"])
        return (
            completion("Done.") if later else completion(calls=[("act", json.dumps({"how": how}))])
        )

    server.answer = answer
    faults = {
        "raise": "The tool `act` raised ZeroDivisionError: division by zero (tools.py, line 23).",
        "hang": "The tool `act` did not answer within 3 seconds.",
        "die": "The tool `act` ended its process, with status 7. Its last words: Goodbye.",
        "flood": "The tool `act` gave more than 1,000,000 characters.",
        "odd": "The tool `act` returned something that is not JSON (object).",
    }
    each = "- {id: HOW, user: HOW, state: [{read: {}, $result: {total: 0, files: [HOW]}}]}"
    file = suite(
        "\n".join(each.replace("HOW", how) for how in (*faults, "fine")), f"{PYTHON}timeout: 3\n"
    )
    run = callgauge.run(file, "openai/m", base_url=server.url, allow_code=True)
    for episode in run.episodes():
        assert episode.passed or episode.fault.message.startswith(faults[episode.task])
        assert not is_running(f"pid-{episode.task}")
    assert (run.status, run.scores["suite"].scored) == ("incomplete", 1)
    assert [(one.party, one.count) for one in run.summary.blame] == [("benchmark", 5)]


def test_nothing_runs_without_consent_given_each_time(server):
    file = task(STATE, PYTHON)
    server.script(error(500), completion("No."))
    options = {"base_url": server.url, "max_retries": 0, "name": "r"}
    assert callgauge.run(file, "openai/m", allow_code=True, **options).status == "incomplete"
    Path("loaded").unlink()
    for attempt in (
        lambda: callgauge.run(file, "openai/m", **options),
        lambda: callgauge.resume("r"),
        lambda: callgauge.estimate(file, "openai/m"),
        lambda: play_all(line(file)),
        lambda: play_all(line(file), allow_code="no"),
        lambda: check(file),
    ):
        with pytest.raises(InputError, match=r"runs the Python file .*tools\.py.*--allow-code"):
            attempt()
    assert not Path("loaded").exists()
    assert callgauge.resume("r", allow_code=True).status == "complete"
    Path("loaded").unlink()
    assert callgauge.rescore("r").kept == {"its suite cannot be replayed": 1}
    assert not Path("loaded").exists()


def test_schemas_come_from_type_hints_and_docstrings():
    Path("tools.py").write_text('''
from __future__ import annotations
from dataclasses import dataclass
from os.path import join
from typing import Literal
import pydantic

@dataclass
class Place:
    city: str

class Guest(pydantic.BaseModel):
    age: int

def book(place: Place, guest: Guest, room: Literal["big", "small"] = "small") -> Guest:
    """Book a room.

    Args:
        room (str): Its
            size.

    Returns:
        guest: Older.
    """
    return Guest(age=guest.age + len(place.city))
''')
    file = task(
        "expect: [{book: {place: {city: 010}, guest: {age: 010}}, $result: {age: 13}}]",
        "python: tools.py\n",
    )
    (tool,) = find_suite(file, allow_code=True).tasks("fc")[0].data.offered.tools
    assert (tool.description, tool.parameters["required"]) == ("Book a room.", ["place", "guest"])
    room = {"enum": ["big", "small"], "default": "small", "description": "Its size."}
    assert tool.parameters["properties"]["room"].items() >= room.items()
    assert "description" not in tool.parameters["properties"]["guest"]
    assert check(file, allow_code=True).problems == []


def test_the_limits_and_words_in_a_hint_reach_the_schema_and_hold():
    Path("tools.py").write_text("""
from decimal import Decimal
from typing import Annotated
from pydantic import Field, PositiveInt

def pack(
    boxes: Annotated[int, Field(ge=1, le=5, description="How many.")],
    label: Annotated[str, "Its name."] = "",
    kilos: Decimal | None = Field(None, gt=0),
    sizes: list[PositiveInt] = [],
) -> list:
    return [boxes, kilos]
""")
    file = task("expect: [{pack: {$any: true}, $result: [5, null]}]", "python: tools.py\n")
    (tool,) = find_suite(file, allow_code=True).tasks("fc")[0].data.offered.tools
    boxes, label, *_ = tool.parameters["properties"].values()
    assert boxes == {"type": "integer", "minimum": 1, "maximum": 5, "description": "How many."}
    assert (label["description"], tool.parameters["required"]) == ("Its name.", ["boxes"])
    tries = ({"boxes": 6}, {"boxes": 5, "kilos": 0}, {"boxes": 5, "sizes": [0]}, {"boxes": 5})
    (result,) = played(file, [("pack", one) for one in tries])
    assert (result.score, result.metrics) == (1, {"tool_errors": 3})


@pytest.mark.parametrize(
    ("keys", "party"),
    [
        ("expect: [add: {amount: 11}]", "benchmark"),
        ("expect: [add: {amount: {$any: true, $example: 11}}]", "model"),
        ("expect: [add: {amount: 11}]\nallow: act", "model"),
        ("expect: [add: {amount: 11}, add: {amount: 1}]", "model"),
    ],
)
def test_the_refusal_of_exactly_the_expected_call_is_not_blamed_on_the_model(keys, party):
    file = task(keys, PYTHON)
    summary = callgauge.run(file, "baseline/gold", allow_code=True).summary
    assert [one.party for one in summary.blame] == [party]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import gone", r"tools.py raised ModuleNotFoundError.*\(tools.py, line 1\)"),
        ("def f(:", r"SyntaxError.*line 1"),
        ("def f(x): ...", "the parameter `x` of `f` needs a name and a type"),
        ("def f(x: range): ...", "a type in `f` is not JSON"),
        ("x = 1", "defines no function"),
    ],
)
def test_a_file_that_cannot_give_tools_is_bad_input(source, message):
    Path("tools.py").write_text(source)
    with pytest.raises(InputError, match=message):
        find_suite(task("expect: []", "python: tools.py\n"), allow_code=True)


def test_check_runs_the_solution_and_tells_when_doing_nothing_passes():
    tasks = f"""
        - {{id: short, user: Go., {STATE}, solution: [add: {{amount: 1}}]}}
        - {{id: idle, user: Go., state: [{{read: {{}}, $result: {{$any: true}}}}]}}
        """
    result = check(suite(tasks, PYTHON), allow_code=True)
    (problem,) = result.problems
    assert "`short` fails its own expectations: expected 12 for `total`" in problem
    assert result.notes == [
        "Not played, since no `solution` says how to reach the state: idle.",
        "A model that does nothing passes: idle.",
    ]


EXAMPLE = ROOT / "examples" / "mcp-server"


@pytest.fixture
def http_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening():
        assert process.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, EXAMPLE / "server.py", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_listening)
            yield f"{{url: 'http://127.0.0.1:{port}/mcp'}}"
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_real_mcp_server(transport, request):
    stdio = f"{{command: python, args: ['{EXAMPLE / 'server.py'}']}}"
    server = stdio if transport == "stdio" else request.getfixturevalue("http_server")
    keys = "state: [{open_items: {}, $result: [b]}]"
    keys += "\nsetup: [reset: {titles: []}]" * (transport == "http")
    add_a, add_b, finish_a = (
        (name, {"title": title})
        for name, title in (("add_item", "a"), ("add_item", "b"), ("finish_item", "a"))
    )
    right, idle = played(
        task(keys, f"mcp: {server}\n"),
        [
            finish_a,
            ("add_item", {"title": 1}),
            ("add_item", '{"title": "\\ud83d"}'),
            [add_a, add_b, finish_a],
        ],
        ["No."],
    )
    assert (right.score, right.metrics) == (1, {"tool_errors": 3}), right.reason
    assert "No such item" in right.observations[0]
    assert idle.reason == 'expected ["b"] for the result of `open_items`, got []'


OLD_SERVER = """
import json, os, sys, time
for request in map(json.loads, sys.stdin):
    method, params = request.get("method"), request.get("params") or {}
    how = params.get("arguments", {}).get("how")
    code = {"refuse": -32602, "break": -32603}.get(how, -32601)
    answer = {"error": {"code": code, "message": "No."}}
    if method == "initialize":
        about = {"serverInfo": {"name": "old", "version": "1"}, "capabilities": {"tools": {}}}
        answer = {"result": {"protocolVersion": "2024-11-05", **about}}
    elif method == "tools/list":
        more = {} if params.get("cursor") else {"nextCursor": "2"}
        tool = {"name": "other" if more else "act", "inputSchema": {"type": "object"}}
        answer = {"result": {"tools": [tool], **more}}
    elif how == "die":
        sys.exit("Goodbye.")
    elif how == "hang":
        open("pid-hang", "w").write(str(os.getpid()))
        time.sleep(60)
    elif how in ("fine", "crash"):
        fine = json.dumps({"word": os.getenv("WORD")})
        content = [{"type": "text", "text": fine if how == "fine" else "Error executing tool act"}]
        answer = {"result": {"content": content, "isError": how == "crash"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@pytest.mark.slow
def test_an_mcp_server_that_breaks_is_not_the_models_fault(monkeypatch):
    Path("old.py").write_text(OLD_SERVER)
    head = "mcp: {command: python old.py, env: {WORD: '${GREETING}'}}\ntimeout: 3\n"
    file = task("expect: [{act: {$any: true}, $result: {word: hello}}]", head)
    with pytest.raises(InputError, match="needs the variable GREETING"):
        played(file, [])
    monkeypatch.setenv("GREETING", "hello")
    hows = ("die", "hang", "break", "crash", "refuse", "fine")
    results = played(file, *([("act", {"how": how})] for how in hows))
    assert [one.score for one in results] == [None, None, None, None, 0, 1]
    assert "Its last words: Goodbye." in results[0].reason
    assert not is_running("pid-hang")


@pytest.mark.slow
@pytest.mark.parametrize("head", ["python: tools.py\n", "mcp: {command: python old.py}\n"])
def test_tools_that_hang_do_not_outlive_a_killed_run(head):
    Path("old.py").write_text(OLD_SERVER)
    file = task("expect: [act: {how: hang}]", head)
    with start_cli("run", file, "--model", "baseline/gold", "--allow-code") as run:
        wait_until(Path("pid-hang").exists)
        started = offspring(run.pid)
        run.kill()
    assert started
    wait_until_gone(started)


@pytest.mark.slow
def test_parallel_holds_for_all_workers_of_a_cluster_together():
    pytest.importorskip("distributed", reason="needs the extra `cluster`")
    source = "import os, time\ndef alone() -> bool:\n    os.mkdir('busy')\n    time.sleep(0.3)\n"
    Path("tools.py").write_text(f"{source}    os.rmdir('busy')\n    return True\n")
    tasks = "".join(f"- {{id: t{n}, user: Go., expect: [alone: {{}}]}}\n" for n in range(6))
    file = suite(tasks, "python: tools.py\nparallel: 1\n")
    run = callgauge.run(file, "baseline/gold", allow_code=True, cluster="local:2")
    assert (run.status, run.scores["suite"].score) == ("complete", 1)


def test_an_mcp_server_that_cannot_be_reached_is_bad_input(server, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    server.script(Answer("No.", 401))
    remote = f"{{url: '{server.url}', headers: {{Authorization: 'Bearer ${{TOKEN}}'}}}}"
    with pytest.raises(InputError, match=r"calls the tools of the server .*TOKEN.*--allow-code"):
        find_suite(task("expect: []", f"mcp: {remote}\n"))
    assert not server.seen
    for spec, message in (
        (remote, "HTTP status: 401"),
        ("{command: ./no-such-program}", "No such file"),
        ("{command: [python, gone.py]}", "can't open file"),
    ):
        with pytest.raises(InputError, match=f"No MCP server answered.*{message}"):
            find_suite(task("expect: []", f"mcp: {spec}\n"), allow_code=True)
    assert server.seen[0].headers["authorization"] == "Bearer secret"
