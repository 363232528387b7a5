"""Small traces, and reading back the suite that was made from them."""

import json
from pathlib import Path

import callgauge
from callgauge.benchmarks import find_suite
from callgauge.interop.traces.importer import import_traces
from tests.support import write_lines

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "unit": {"enum": ["C", "F"]}},
    "required": ["city"],
}
WEATHER = {"name": "weather", "description": "The weather.", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": WEATHER}]


def user(text):
    return {"role": "user", "content": text}


def says(text):
    return {"role": "assistant", "content": text}


def calls(*arguments, name="weather"):
    texts = [one if isinstance(one, str) else json.dumps(one) for one in arguments]
    made = [
        {"id": f"i{n}", "function": {"name": name, "arguments": t}} for n, t in enumerate(texts)
    ]
    return {"role": "assistant", "tool_calls": made}


def result(text, number=0):
    return {"role": "tool", "tool_call_id": f"i{number}", "content": text}


def turn(city, outcome="rain", **more):
    return [
        user(f"Weather in {city}?"),
        calls({"city": city, **more}),
        result(outcome),
        says("So."),
    ]


def chat(*messages, **fields):
    return {"messages": list(messages), "tools": TOOLS} | fields


def wrapped(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(wrapped, value))}}
    return {"intValue" if isinstance(value, int) else "stringValue": str(value)}


def pairs(found):
    return [{"key": key, "value": wrapped(value)} for key, value in found.items()]


def spans(*attributes):
    return {
        "resourceSpans": [
            {"scopeSpans": [{"spans": [{"attributes": pairs(one)} for one in attributes]}]}
        ]
    }


def imported(*records, tools=None):
    """Every suite that an import writes must pass `check`."""
    return imported_files(write_lines(Path("traces.jsonl"), *records), tools=tools)


def imported_files(*files, tools=None):
    Path("suite.yaml").unlink(missing_ok=True)
    account = import_traces(files, "suite.yaml", tools)
    assert callgauge.check("suite.yaml").problems == []
    return account


def tasks():
    return find_suite("suite.yaml").tasks("fc")


def expected():
    """For each task and turn: the user's text, and each step's names, arguments and results."""
    return [
        [
            (one.user, [[(c.name, c.arguments, c.result) for (c,) in step] for step in one.steps])
            for one in task.data.scenario.turns
        ]
        for task in tasks()
    ]
