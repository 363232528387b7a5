import pickle
import sys

import pytest

import callgauge
from callgauge.benchmarks import find_suite, find_suites
from callgauge.benchmarks.agentbench.alfworld import gold, prompts
from callgauge.benchmarks.agentbench.alfworld.environment import ROUNDS
from callgauge.benchmarks.agentbench.alfworld.nearest_command import snap
from tests.support import write_lines

COMMANDS = ["go to desk 1", "go to desk 2", "look", "put pencil 2 in/on shelf 5"]


@pytest.mark.parametrize(
    ("action", "command"),
    [
        ("go to desk 2", "go to desk 2"),
        ("put pencil 2 on shelf 5", "put pencil 2 in/on shelf 5"),
        ("go to desk 9", "go to desk 1"),
        ("look around", "look"),
        ("dance", "dance"),
        ("desk", "go to desk 1"),
        ("shelf", "shelf"),
        ("", ""),
    ],
)
def test_an_action_snaps_to_the_first_of_the_nearest_commands(action, command):
    assert snap(action, COMMANDS) == command


@pytest.mark.parametrize(
    ("name", "mode", "size", "defects"),
    [
        ("alfworld", "fc", 109, {"100", "101", "105"}),
        ("alfworld", "prompt", 50, set()),
        ("alfworld_dev", "fc", 20, set()),
        ("alfworld_dev", "prompt", 20, set()),
    ],
)
def test_each_game_has_a_short_plan_or_is_a_defect(name, mode, size, defects):
    suite = pickle.loads(pickle.dumps(find_suite(f"agentbench/{name}").configure(mode=mode)))
    plans = {task.id: gold.plan(task.data) for task in suite.tasks(mode)}
    assert len(plans) == suite.size == size
    assert {task for task, plan in plans.items() if not plan} == set(suite.defects) == defects
    assert max(map(len, plans.values())) <= ROUNDS[mode]


def test_the_protocols_have_other_games_and_the_dev_split_runs_only_by_name(suite):
    assert (
        suite.configure(mode="fc").fingerprint()["data"]
        != suite.configure(mode="prompt").fingerprint()["data"]
    )
    names = [one.name for one in find_suites(["agentbench"])]
    assert "agentbench/alfworld" in names and "agentbench/alfworld_dev" not in names


def test_without_the_extra_the_command_is_named(suite, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "textworld", None)
    line = {"suite": suite.name, "task": "0", "mode": "fc", "replies": []}
    with pytest.raises(callgauge.InputError, match=r"pip install '\.\[alfworld\]'"):
        callgauge.replay(write_lines(tmp_path / "replies.jsonl", line))


def test_the_texts_are_parsed_out_of_code():
    start = b"raise SystemExit\ndef get_task_instruction():\n    return %r\n"
    fc = start % "A" + b"if x:\n    say(role='user', content='B')\nsay(content='C')\nsay(content=d)"
    paper = start % "D" + b"say({'role': 'agent', 'content': 'E'})"
    texts = prompts.extract(fc, paper)
    assert texts == {
        "system": "A",
        "no_call": "B",
        "bad_call": "C",
        "instruction": "D",
        "consent": "E",
    }
    assert texts.keys() == prompts.PROMPTS.load("builtin").keys()
