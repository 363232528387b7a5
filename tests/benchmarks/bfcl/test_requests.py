import copy
import json

import pytest

from callgauge.benchmarks.bfcl import requests
from callgauge.benchmarks.bfcl.single_turn.tasks import Problem
from callgauge.core.chat import Message

pytestmark = pytest.mark.usefixtures("bfcl")
QUESTION = Message("user", "Go.")


def first_request(task, language, mode):
    return requests.first_request(task.messages, task.functions, language, requests.Asking(mode))


def problem(messages=(QUESTION,), **properties):
    parameters = {"type": "dict", "properties": properties, "required": []}
    return Problem(messages, [{"name": "a.b", "description": "D.", "parameters": parameters}], [])


def test_native_tools_get_safe_names_and_json_schema_types():
    task = problem(
        size={"type": "float", "description": "S.", "default": 1.0},
        grid={"type": "tuple", "items": {"type": "array", "items": {"type": "float"}}},
        rows={"type": "array", "items": {"type": "dict", "properties": {"x": {"type": "any"}}}},
        other={},
    )
    untouched = copy.deepcopy(task)
    request = first_request(task, "Python", "fc")
    (tool,) = request.tools
    assert (tool.name, tool.parameters["type"]) == ("a_b", "object")
    assert tool.description == "D. Note that the provided function is in Python 3 syntax."
    assert tool.parameters["properties"] == {
        "size": {
            "type": "number",
            "description": "S. This is a float type value.",
            "default": 1.0,
            "format": "float",
        },
        "grid": {"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
        "rows": {
            "type": "array",
            "items": {"type": "object", "properties": {"x": {"type": "string"}}},
        },
        "other": {"type": "string"},
    }
    assert request.messages == (QUESTION,)
    assert request.sampling == {"temperature": 0.001, "store": False}
    assert task == untouched


def test_java_parameters_become_strings_that_name_their_type():
    task = problem(ids={"type": "Array", "items": {"type": "long"}, "description": "I."})
    (tool,) = first_request(task, "Java", "fc").tools
    ids = tool.parameters["properties"]["ids"]
    assert ids.keys() == {"type", "description"}
    assert ids["type"] == "string"
    assert "Java Array type" in ids["description"]
    assert "elements are of type long" in ids["description"]


def test_prompt_mode_puts_the_documents_before_the_tasks_own_system_text():
    task = problem((Message("system", "Be brief."), QUESTION), é={"type": "float", "enum": []})
    request = first_request(task, "Python", "prompt")
    system, question = request.messages
    hinted = task.functions[0] | {
        "description": "D. Note that the provided function is in Python 3 syntax."
    }
    assert system.content.endswith(f"{json.dumps([hinted], indent=4)}\n\n\nBe brief.")
    assert (system.role, question, request.tools) == ("system", QUESTION, ())
