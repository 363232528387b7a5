import contextlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.calls import Call, TooLarge, Unreadable, json_list, xml_tree

WORDS = st.text("abc <>&\"'é", max_size=6).map(str.strip)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | WORDS
ARGUMENTS = st.dictionaries(WORDS, SCALARS | st.lists(SCALARS) | st.dictionaries(WORDS, SCALARS))
CALLS = st.lists(st.builds(Call, WORDS, ARGUMENTS), min_size=1, max_size=3)


def xml(kind, value):
    parameter = f'<param name="x" type="{kind}">{value}</param>'
    return f'<functions><function name="f">{parameter}</function></functions>'


@given(CALLS, st.booleans())
def test_what_is_written_is_read_back_from_among_prose(calls, verbose):
    assert json_list.read(f"So: [1] {json_list.write(calls)} [2]") == calls
    assert xml_tree.read(f"So: {xml_tree.write(calls, verbose)} Done.", verbose) == calls


@given(st.lists(st.sampled_from([*"[]{}, ", '{"function":"f","parameters":{}}']), max_size=12))
def test_the_json_list_is_the_one_that_the_official_pattern_finds(pieces):
    text, wanted, got = "".join(pieces), None, None
    with contextlib.suppress(TypeError, ValueError, KeyError):
        found = re.search(r"\[\s*{.*?}\s*(?:,\s*{.*?}\s*)*\]", text)[0]
        wanted = [one["function"] for one in json.loads(found) if isinstance(one, dict)]
    with contextlib.suppress(Unreadable):
        got = [call.name for call in json_list.read(text)]
    assert got == wanted


@pytest.mark.parametrize(
    "text",
    [
        '[{"function": "f", "parameters": {"rows": [{"a": 1}]}}]',
        '[{"function": "f", "parameters": []}]',
        '[{"function": "f"}]',
        "[{" + "}, {" * 50_000,
        '[{"function": "f", "parameters": {"a": ' + "[" * 5000 + "]" * 5000 + "}}]",
    ],
    ids=range(5),
)
def test_bad_json_is_unreadable(text):
    with pytest.raises(Unreadable):
        json_list.read(text)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [("boolean", "TRUE", True), ("boolean", "yes", False), ("tuple", "(1,)", (1,)), ("x", 1, "1")],
)
def test_an_xml_value_follows_its_declared_type(kind, text, value):
    assert xml_tree.read(xml(kind, f" {text} "), verbose=False) == [Call("f", {"x": value})]


@pytest.mark.parametrize(
    "text",
    [
        xml("integer", "1.5"),
        xml("array", "[open('made', 'w')]"),
        xml("dict", "{[]: 1}"),
        xml("string", "a & b"),
        xml("string", "\ud83d"),
        '<!DOCTYPE x [<!ENTITY e "e">]>' + xml("string", "&e;"),
        "<functions><function/></functions>",
    ],
    ids=range(7),
)
def test_bad_xml_is_unreadable(text):
    with pytest.raises(Unreadable):
        xml_tree.read(text, verbose=False)


def test_an_unprintable_integer_is_beyond_the_limits():
    with pytest.raises(TooLarge):
        xml_tree.read(xml("array", f"[0x{'f' * 5000}]"), verbose=False)
