"""The gold policy: in each turn, the answer's calls in one reply, and then a closing word."""

import ast
import inspect
from collections.abc import Iterator

from callgauge.benchmarks.bfcl.multi_turn import simulators
from callgauge.benchmarks.bfcl.multi_turn.tasks import Problem
from callgauge.calls import Call, native, python
from callgauge.core.chat import Message, Mode


def replies(problem: Problem, mode: Mode) -> Iterator[Message]:
    for answer in problem.ground_truth:
        calls = [_with_names(text, problem.involved_classes) for text in answer]
        if calls and mode == "fc":
            yield Message("assistant", tool_calls=tuple(map(native.write, calls)))
        elif calls:
            yield Message("assistant", python.write(calls))
        yield Message("assistant", "That is done." if calls else "I cannot do that yet.")


def _with_names(text: str, owners: list[str]) -> Call:
    """Answers have positional arguments, which a model cannot give."""
    node = ast.parse(text.strip(), mode="eval").body
    assert isinstance(node, ast.Call)
    name = ast.unparse(node.func)
    function = next(found for owner in owners if (found := simulators.functions(owner).get(name)))
    _, *parameters = inspect.signature(function).parameters
    nodes = dict(zip(parameters, node.args, strict=False))
    nodes |= {str(word.arg): word.value for word in node.keywords}
    return Call(name, {key: ast.literal_eval(value) for key, value in nodes.items()})
