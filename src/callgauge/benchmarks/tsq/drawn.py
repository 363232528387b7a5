"""The data sets that are rebuilt from BFCL and tau-bench, by the leaderboard's seeded draws."""

import ast
import functools
import json
import random

from callgauge.benchmarks.tsq import tasks
from callgauge.benchmarks.tsq.tasks import JSON_TYPES, Loaded, Problem
from callgauge.benchmarks.upstream import bfcl_wheel, taubench
from callgauge.calls import Call, python
from callgauge.core.chat import Message, Tool
from callgauge.core.jsontext import Json

_SEED = 42
_SKIPPED = 50
_DROPPED_IRRELEVANCE = (7, 78, 79, 99, 169, 188)


def irrelevance() -> Loaded:
    rows = _rows("BFCL_v4_irrelevance.json")[_SKIPPED:]
    rows = [row for position, row in enumerate(rows) if position not in _DROPPED_IRRELEVANCE]
    return tasks.load(((row["id"], row) for row in _shuffled(rows)[:100]), _single_turn)


def multi_turn(category: str, several_classes: bool | None = None) -> Loaded:
    file = f"BFCL_v4_multi_turn_{category}.json"
    is_retired = category == "composite"
    questions = _rows(f"unused_datasets/question/{file}" if is_retired else file)
    answers = _rows(f"{'unused_datasets/' if is_retired else ''}possible_answer/{file}")
    rows = _shuffled([q | a for q, a in zip(questions, answers, strict=True)][_SKIPPED:])
    if several_classes is not None:
        rows = [row for row in rows if (len(row["involved_classes"]) > 1) == several_classes][:50]
    return tasks.load(((row["id"], row) for row in rows[:100]), _multi_turn)


def tau_scenarios() -> Loaded:
    """The message is the simulated customer's brief. There is no policy and no reference."""
    chance, rows = random.Random(_SEED), []
    for domain in ("retail", "airline"):
        for one in chance.sample(taubench.problems(domain), 50):
            message = Message("user", one.user_scenario.text())
            rows.append((f"{domain}_{one.id}", Problem((message,), taubench.tools(domain), None)))
    return tasks.load(rows, lambda problem: problem)


def _shuffled(rows: list[Json]) -> list[Json]:
    """As NumPy's `RandomState(42).permutation`: Python's generator, seeded and used otherwise."""
    state = [_SEED]
    for position in range(1, 624):
        state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + position) & 0xFFFFFFFF)
    twister, rows = random.Random(), list(rows)
    twister.setstate((3, (*state, 624), None))
    for last in range(len(rows) - 1, 0, -1):
        mask = (1 << last.bit_length()) - 1
        while (other := twister.getrandbits(32) & mask) > last:
            pass
        rows[last], rows[other] = rows[other], rows[last]
    return rows


def _rows(path: str) -> list[Json]:
    return [json.loads(line) for line in bfcl_wheel.read(f"data/{path}").splitlines()]


def _single_turn(row: Json) -> Problem:
    messages = tuple(Message(one["role"], one["content"]) for one in row["question"][0])
    return Problem(messages, tuple(map(_tool, row["function"])), [])


def _multi_turn(row: Json) -> Problem:
    missing: list[str] = next(iter(row.get("missed_function", {}).values()), [])
    functions = {
        function["name"]: function
        for name in row["involved_classes"]
        for function in _functions(name)
        if function["name"] not in missing
    }
    messages: list[Message] = []
    for turn, truth in zip(row["question"], row["ground_truth"], strict=False):
        messages += [Message("user", turn[0]["content"]), Message("assistant", str(truth))]
        if not truth:
            break
    properties = {name: one["parameters"]["properties"] for name, one in functions.items()}
    return Problem(
        tuple(messages[:-1]),
        tuple(map(_tool, functions.values())),
        [_call(text, properties) for text in truth],
        is_stepwise=True,
        defaults={
            name: found for name, own in properties.items() if (found := tasks.defaults(own))
        },
    )


@functools.cache
def _functions(class_name: str) -> list[Json]:
    files = bfcl_wheel.constants("executable_backend_config")["MULTI_TURN_FUNC_DOC_FILE_MAPPING"]
    return _rows(f"multi_turn_func_doc/{files[class_name]}")


def _call(text: str, properties: dict[str, Json]) -> Call:
    node = python.parse(text)
    assert isinstance(node, ast.Call)
    name = ast.unparse(node.func)
    given = [*zip(properties[name], node.args, strict=False)]
    given += [(str(word.arg), word.value) for word in node.keywords]
    return Call(name, {key: ast.literal_eval(value) for key, value in given})


def _tool(function: Json) -> Tool:
    """As the leaderboard converts it, which loses enums, defaults and nested properties."""
    properties = {}
    for name, old in function["parameters"]["properties"].items():
        new = {"description": old.get("description", ""), "type": _type(old, "string")}
        items = {"items": {"type": _type(old.get("items", {}), "number")}}
        properties[name] = new | items if new["type"] == "array" else new
    required = function["parameters"].get("required", [])
    parameters = {"type": "object", "properties": properties, "required": required}
    return Tool(function["name"].replace(".", "_"), function["description"], parameters)


def _type(schema: Json, absent: str) -> str:
    return JSON_TYPES.get(schema.get("type", absent).lower(), "string")
