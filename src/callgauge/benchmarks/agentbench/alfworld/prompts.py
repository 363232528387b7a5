"""The instructions and the paper's examples."""

import ast
import functools
import json
from pathlib import Path

from callgauge.benchmarks.agentbench import upstream
from callgauge.benchmarks.agentbench.alfworld.tasks import PINS
from callgauge.benchmarks.agentbench.prompts import Prompts, Texts

_EXAMPLES = PINS["paper/src/server/tasks/alfworld/prompts/alfworld_multiturn_plan_first.json"]
_EXAMPLE_NAMES = {
    "pick_and_place": "put",
    "pick_clean_then_place": "clean",
    "pick_heat_then_place": "heat",
    "pick_cool_then_place": "cool",
    "look_at_obj": "examine",
    "pick_two_obj": "puttwo",
}


@functools.cache
def examples() -> dict[str, list[str]]:
    """For each family, what the house and the agent say in turns."""
    named = json.loads(upstream.read(_EXAMPLES))
    return {family: named[name] for family, name in _EXAMPLE_NAMES.items()}


def extract(fc: bytes, paper: bytes) -> Texts:
    no_call, bad_call = _contents(fc)
    (consent,) = _contents(paper)
    texts = {"system": _instruction(fc), "no_call": no_call, "bad_call": bad_call}
    return texts | {"instruction": _instruction(paper), "consent": consent}


def _instruction(code: bytes) -> str:
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.FunctionDef("get_task_instruction", _, [ast.Return(ast.Constant(str(text)))]):
                return text
    raise LookupError("get_task_instruction is not defined")


def _contents(code: bytes) -> list[str]:
    """The messages that are written out in full, in the file's order."""
    found = []
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.keyword("content", ast.Constant(str(text))):
                found.append((node.lineno, text))
            case ast.Dict([_, ast.Constant("content")], [_, ast.Constant(str(text))]):
                found.append((node.lineno, text))
    return [text for _, text in sorted(found)]


PROMPTS = Prompts(
    Path(__file__).with_name("prompts.toml"),
    [PINS[f"{version}/src/server/tasks/alfworld/task.py"] for version in ("fc", "paper")],
    extract,
)
