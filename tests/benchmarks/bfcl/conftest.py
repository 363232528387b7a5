import json

import pytest

import callgauge
from tests.support import write_lines


@pytest.fixture
def extras():
    for name in ("onnxruntime", "tokenizers", "bs4", "html2text"):
        pytest.importorskip(name, reason="needs the extras `memory` and `web`")


def _reply(step):
    if isinstance(step, str):
        return {"content": step}
    calls = step if isinstance(step, list) else [step]
    texts = [(name, one if isinstance(one, str) else json.dumps(one)) for name, one in calls]
    return {"tool_calls": [{"name": name, "arguments": text} for name, text in texts]}


@pytest.fixture
def play(bfcl, tmp_path):
    """Replay one episode. A step is a text, a (name, arguments) pair, or a list of pairs."""

    def replay(suite, task, *steps, mode="fc"):
        replies = list(map(_reply, steps))
        line = {"suite": f"bfcl/{suite}", "task": task, "mode": mode, "replies": replies}
        (result,) = callgauge.replay(write_lines(tmp_path / "line.jsonl", line))
        return result

    return replay
