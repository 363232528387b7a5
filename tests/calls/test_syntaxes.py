import contextlib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callgauge.calls import MAX_CHARACTERS, TooLarge, Unreadable
from callgauge.calls.syntaxes import SYNTAXES, left_in_text, syntax_of
from callgauge.core.chat import Tool
from tests.support.syntaxes import BARE, MARKED

TYPES = {"city": "string", "zip": "string", "days": "integer", "at": "dict", "exact": "boolean"}
TOOLS = [Tool("sky.get", "", {"properties": {key: {"type": one} for key, one in TYPES.items()}})]
ARGUMENTS = {"city": "Zoë's \"]}", "zip": "10115", "days": -2, "at": {"x": [1.5]}, "exact": True}
CALLS = [("sky.get", ARGUMENTS), ("sky.get", {})]


def read(name, text, tools=TOOLS, **options):
    rest, calls = SYNTAXES[name].read(text, tools, **options)
    return rest, [(call.name, json.loads(call.arguments)) for call in calls]


@pytest.mark.parametrize(("name", "write"), MARKED + BARE)
def test_each_form_is_read_recognised_and_blamed_on_the_server(name, write):
    assert read(name, write(CALLS)) == ("", CALLS)
    assert read(name, " No call. ") == (" No call. ", [])
    assert syntax_of(write(CALLS[:1]), *CALLS[0]).name == name
    assert left_in_text(write(CALLS), TOOLS) == "whole"


@pytest.mark.parametrize(("name", "write"), MARKED)
def test_a_call_that_is_cut_short_is_the_models_fault(name, write):
    text = write(CALLS).partition("10115")[0]
    with pytest.raises(Unreadable):
        read(name, text)
    assert left_in_text(text, TOOLS) == "broken"
    assert read(name, f"{text}\n{write(CALLS[1:])}", skip_broken=True)[1] == CALLS[1:]


HERMES = '<tool_call>\n{"name": "sky.get", "arguments": {}}\n</tool_call>'
BARE_JSON = '{"name": "sky.get", "parameters": {}}'


def test_text_and_broken_calls_stay_outside_and_reasoning_holds_no_calls():
    broken = '<tool_call>\n{"name": "sky.get", "arguments": {]}\n</tool_call>'
    text = f"<think>{HERMES}</think>First.{broken}{HERMES} Then."
    assert read("hermes", text, skip_broken=True) == (text.replace(f"{HERMES} ", " "), CALLS[1:])
    assert read("hermes", f"<think>{HERMES}")[1] == []
    assert read("llama3_json", f"Hmm.</think>\n{BARE_JSON}") == ("Hmm.</think>", CALLS[1:])


def test_markers_in_a_string_are_only_text():
    arguments = {"city": "</think></tool_call><tool_call>"}
    assert read("hermes", MARKED[0][1]([("f", arguments)])) == ("", [("f", arguments)])


def test_harmony_gives_its_final_channel():
    text = (
        "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>Hi"
    )
    assert read("openai", text) == ("Hi", [])


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"type": "string"}, "null", "null"),
        ({"type": "any"}, "7", "7"),
        ({"type": "float"}, "7.5", 7.5),
        ({"type": "boolean"}, "True", True),
        ({"type": "tuple"}, "['a', None]", ["a", None]),
        ({"type": "integer"}, "1+1", "1+1"),
        ({"type": ["string", "null"]}, "null", None),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "7", "7"),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({"$ref": "#/$defs/a"}, '{"a": 1}', {"a": 1}),
        (None, "7", "7"),
    ],
)
def test_the_schema_types_plain_text(schema, text, value):
    tools = [Tool("f", "", {"properties": {"a": schema}})]
    call = f"<function=f><parameter=a>\n{text}\n</parameter></function>"
    assert read("qwen3_coder", call, tools)[1] == [("f", {"a": value})]


@pytest.mark.parametrize("inside", ["a=1+1", "a=b", "a=g(b=1)", "a=1, **b", "a={1}", "a=b'x'"])
def test_python_is_not_evaluated(inside):
    with pytest.raises(Unreadable):
        read("pythonic", f"[f({inside})]")


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        (f"Let me look. {HERMES}", "whole"),
        (HERMES.replace("sky.get", "other"), "whole"),
        (f"{BARE_JSON}<|eot_id|>", "whole"),
        (f"<think>Hmm.</think>\n{BARE_JSON}", "whole"),
        ('sky.get{"days": 1}sky.get{}', "whole"),
        ('functions.sky.get:0{"days": 1}', "whole"),
        ('analysisHmm.assistantcommentary to=functions.sky.get json{"days": 1}', "whole"),
        (HERMES.replace("{}", "{'days': 1}"), "broken"),
        (HERMES.replace("{}", '"{}"'), "broken"),
        (f"{HERMES}<tool_call>{{", "broken"),
        ("<tool_call>sorry</tool_call>", "broken"),
        ("[TOOL_CALLS] Sorry.", "broken"),
        (f"<think>{HERMES}</think>No.", None),
        (f"You could send {BARE_JSON}", None),
        (f"{BARE_JSON} is what you could send.", None),
        (BARE_JSON.replace("sky.get", "other"), None),
        (BARE_JSON[:-1], None),
        ('{"name": "sky.get", "age": 3}', None),
        ("```python\nsky.get(days=1)\n```", None),
        ("sky.get(days=1)", None),
        ("[other(days=1)]", None),
        ("Qwen writes `<tool_call>` first.", None),
        ("Use send(to=functions.main) if a < b.", None),
        ("[]", None),
    ],
)
def test_blame_is_fair_both_ways(text, finding):
    assert left_in_text(text, TOOLS) == finding
    assert left_in_text(text, []) is None


def test_a_templates_instructions_are_not_taken_for_the_probe():
    sample = f'Reply as <tool_call>{{"name": <name>}}</tool_call>.\n{MARKED[1][1](CALLS[:1])}'
    assert syntax_of(sample, *CALLS[0]).name == "qwen3_coder"
    assert syntax_of(sample, "sky.get", {"city": "other"}) is None


@pytest.mark.parametrize("value", ["[" * 101 + "]" * 101, "[" * 9999, f'"{"a" * MAX_CHARACTERS}"'])
def test_the_limits_hold_even_when_broken_calls_are_skipped(value):
    with pytest.raises(TooLarge):
        read("hermes", HERMES.replace("{}", f'{{"a": {value}}}'), skip_broken=True)


keys = st.from_regex(r"[a-z]{1,4}_", fullmatch=True)
texts = st.text(st.characters(codec="utf-8", exclude_characters="<"))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.dictionaries(keys, values, max_size=3), min_size=1, max_size=3))
def test_what_is_written_reads_back(arguments):
    calls = [(f"a.f{number}", one) for number, one in enumerate(arguments)]
    tools = [
        Tool(name, "", {"properties": {k: {"type": type(v).__name__} for k, v in one.items()}})
        for name, one in calls
    ]
    for name, write in MARKED + BARE:
        assert read(name, write(calls), tools) == ("", calls)


def pieces_of(text):
    return re.findall(r"<[^<>]*>|\[[A-Z_]+\]|[\w.]+|.", text, re.DOTALL)


def read_in_every_way(text):
    assert left_in_text(text, TOOLS) in ("whole", "broken", None)
    for syntax in SYNTAXES.values():
        with contextlib.suppress(TooLarge):
            for call in syntax.read(text, TOOLS, skip_broken=True)[1]:
                assert isinstance(json.loads(call.arguments.encode()), dict)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(MARKED + BARE), st.randoms(use_true_random=False))
def test_no_damage_makes_a_reader_crash(form, random):
    pieces = pieces_of(form[1](CALLS))
    for _ in range(random.randint(1, 4)):
        other = random.choice([*pieces, "", "\\ud800", "\x00", "9" * 5000, "</think>"])
        pieces[random.randrange(len(pieces))] = other
    read_in_every_way("".join(pieces))


@pytest.mark.parametrize(("name", "write"), MARKED)
def test_thousands_of_broken_calls_are_read_in_one_pass(name, write):
    start = write(CALLS).partition("Zo")[0] + "\n"
    text = start * (MAX_CHARACTERS // len(start))
    assert read(name, text, skip_broken=True)[1] == []
