"""The commands and code in the pages about traces and agents, with a server for their models."""

import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner

import callgauge
from callgauge.cli.app import app
from tests.support import ROOT
from tests.support.server import completion


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def run_commands(server, monkeypatch):
    """The larger embedded model says what the sample recorded, and the smaller one refuses."""
    shutil.copytree(ROOT / "examples" / "traces", "examples/traces")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    lines = Path("examples/traces/shop.jsonl").read_text().splitlines()
    recorded = {
        asked["content"]: [tuple(call["function"].values()) for call in said.get("tool_calls", ())]
        for messages in (json.loads(line)["messages"] for line in lines)
        for asked, said in pairwise(messages)
        if asked["role"] == "user"
    }

    def answer(seen):
        calls = recorded.get(seen.body["messages"][-1]["content"], ())
        text = '{"reasoning": "Fine.", "verdict": "yes"}'
        return completion(text, calls if "granite" in seen.body["model"] else ())

    def run(page):
        lines = "".join(blocks(page, "sh")).replace("local/", "openai/").splitlines()
        commands = [shlex.split(line)[1:] for line in lines if line != "callgauge view"]
        return [CliRunner().invoke(app, one, catch_exceptions=False).exit_code for one in commands]

    server.answer = answer
    return run


def test_the_path_from_logs_to_a_gate(run_commands):
    Path("agent.py").write_text(*blocks("own-agent.md", "python"))
    assert run_commands("own-agent.md") == [0, 0, 0, 0, 1, 0]
    names = ("base", "next", "mine-agent-reply", "mine-agent-loop")
    passed = [sum(one.passed for one in callgauge.load_run(name).episodes()) for name in names]
    assert passed == [21, 1, 7, 7]


def test_the_page_on_traces(run_commands):
    assert run_commands("traces.md") == [0] * 5
    assert callgauge.load_run("judged").scores["traces"].score == 1
    assert len(Path("gold.otlp.jsonl").read_text().splitlines()) == 21
