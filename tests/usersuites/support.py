"""Small suites, and playing scripted replies against them."""

import json
import textwrap
from pathlib import Path

import callgauge
from tests.support import write_lines

TOOLS = """\
tools:
  - name: get
    parameters: {type: object, properties: {id: {type: integer}}, required: [id]}
  - name: put
    parameters:
      type: object
      properties:
        text: {type: string}
        number: {type: number}
        flag: {type: boolean}
        unit: {type: string, enum: [cm, mm], default: cm}
        items: {type: array, items: {type: string}}
        free: {}
"""


def suite(tasks, head=TOOLS, name="suite.yaml"):
    Path(name).write_text(f"{head}tasks:\n{textwrap.dedent(tasks).strip()}\n", encoding="utf-8")
    return name


def task(keys, head=TOOLS):
    """A suite of the one task `t`. With `TOOLS`, its keys begin on line 17."""
    keys = textwrap.indent(textwrap.dedent(keys).strip(), "  ")
    return suite(f"- id: t\n  user: Go.\n{keys}", head)


def reply(said):
    """From a text, a call as `(name, arguments)`, or a list of calls."""
    if isinstance(said, str):
        return {"content": said}
    calls = said if isinstance(said, list) else [said]
    written = [(name, one if isinstance(one, str) else json.dumps(one)) for name, one in calls]
    return {"tool_calls": [{"name": name, "arguments": one} for name, one in written]}


def line(file, *said, task="t", mode="fc", **fields):
    return {"suite": file, "task": task, "mode": mode, "replies": list(map(reply, said)), **fields}


def play_all(*lines, **options):
    return callgauge.replay(write_lines(Path("replies.jsonl"), *lines), **options)


def play(file, *said, **fields):
    return play_all(line(file, *said, **fields))[0]
