import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.benchmarks.tsq import toolace, xlam
from callgauge.calls import Call, Unreadable
from tests.support import cli, cli_json
from tests.support.server import completion

XLAM = "Salesforce/xlam-function-calling-60k/sample.json"
TOOLACE = "Team-ACE/ToolACE/sample.json"
NUMBERS = {"type": "array", "items": {"type": "number"}}


@pytest.mark.parametrize(
    ("text", "schema", "is_optional"),
    [
        ("int, optional", {"type": "integer"}, True),
        ("str, optional, default='a b'", {"type": "string"}, True),
        ("Optional[bool]", {"type": "boolean"}, True),
        ("List", {"type": "array", "items": {}}, False),
        ("List[Union[int, float]]", NUMBERS, False),
        ("List[Tuple[float, float]], optional", {"type": "array", "items": NUMBERS}, True),
        ("Dict[str, int]", {"type": "object"}, False),
        ("Callable[[float], float]", {"type": "string"}, False),
    ],
)
def test_xlam_types_are_parsed(text, schema, is_optional):
    assert xlam.annotation(text) == (schema, is_optional)


def test_toolace_names_are_matched_and_not_parsed():
    text = """[Get (v2)(q="a, b)", from=[1, (2, 3)], on=true), Get(), A, B(x={'k': None})]"""
    assert toolace.read_calls(text, ["Get", "Get (v2)", "A, B"]) == [
        Call("Get (v2)", {"q": "a, b)", "from": [1, [2, 3]], "on": True}),
        Call("Get", {}),
        Call("A, B", {"x": {"k": None}}),
    ]
    assert toolace.read_calls("[Note] I cannot (sorry).", ["Get"]) == []


@pytest.mark.parametrize("text", ["[Other()]", "[Get(a=b)]", "[Get(a=(1)]", "[Get(1)]", "[Get(a=1"])
def test_a_broken_toolace_call_is_not_taken_for_prose(text):
    with pytest.raises(Unreadable):
        toolace.read_calls(text, ["Get"])


VALUES = st.recursive(st.text() | st.integers() | st.booleans() | st.none(), st.lists, max_leaves=4)


@given(st.dictionaries(st.sampled_from(["a", "b c"]), VALUES), st.sampled_from([repr, json.dumps]))
def test_toolace_reads_python_and_json_literals(arguments, write):
    text = ", ".join(f"{name}={write(value)}" for name, value in arguments.items())
    assert toolace.read_calls(f"[A b({text})]", ["A b"]) == [Call("A b", arguments)]


@pytest.mark.parametrize(("suite", "sample", "size"), [("xlam", XLAM, 7), ("toolace", TOOLACE, 1)])
def test_a_file_runs_and_its_unreadable_rows_are_counted(mirror, tmp_path, suite, sample, size):
    rows = [*json.loads((mirror / sample).read_bytes()), {"system": "No tools."}, 5]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    models = ("--model", "baseline/gold", "--model", "baseline/silent")
    gold, silent = cli_json("run", suite, *models, "--data", "rows.json")
    assert [(s["score"], s["scored"]) for s in gold["scores"].values()] == [(1, size)]
    assert [s["score"] for s in silent["scores"].values()] == [0]
    (tmp_path / "elsewhere").mkdir()
    assert cli_json("rescore", gold["run"], cwd=tmp_path / "elsewhere")["rescored"] == size
    assert f"2 rows of {size + 2} could not be read" in cli("show", gold["run"]).stdout


def test_toolace_history_is_native_and_its_names_are_safe(mirror, server):
    server.script(completion(None, [("Get_Manager_Placeholder_Image", '{"sport": "football"}')]))
    model = ("--model", "openai/m", "--base-url", server.url)
    result = cli_json("run", "toolace", *model, "--data", mirror / TOOLACE)
    assert result["scores"]["toolace/dialogues"]["score"] == 1
    _, _, call, answer, *_, last = server.seen[0].body["messages"]
    assert call["tool_calls"][0]["id"] == answer["tool_call_id"]
    assert last["content"].startswith("I'd like to see this in practice")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(None, "does not exist"), ("{", "not JSON"), ("[]", "no rows"), ("[{}]", "lacks 'tools'")],
)
def test_a_bad_file_is_explained(tmp_path, content, complaint):
    if content:
        (tmp_path / "rows.json").write_text(content)
    done = cli("run", "xlam", "--model", "baseline/gold", "--data", "rows.json", code=2)
    assert complaint in done.stderr
