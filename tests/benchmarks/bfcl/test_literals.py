import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callgauge.benchmarks.bfcl.single_turn import literals


def schema(kind):
    outer, _, inner = kind.partition(" of ")
    return {"type": outer} | ({"items": {"type": inner}} if inner else {})


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("integer", "-5", -5),
        ("integer", "5.0", "5.0"),
        ("double", "1e3", 1000.0),
        ("float", "1.5f", 1.5),
        ("float", "1.5", "1.5"),
        ("boolean", "false", False),
        ("boolean", "True", "True"),
        ("char", "'a'", "'a'"),
        ("Array of String", 'new String[]{"a", b,}', ['"a"', "b"]),
        ("Array of integer", "[1]", "[1]"),
        ("ArrayList of String", 'new ArrayList<>(Arrays.asList("a", bcd))', ["a", "c"]),
        ("ArrayList of long", "new ArrayList<Long>() {{\n add(1L);\n add(2); }}", [1, "2"]),
        ("ArrayList of long", "new ArrayList<>()", []),
        ("HashMap", 'new HashMap<>() {{ put("a", "1"); put("b", 2L); }}', {"a": "1", "b": 2}),
        ("HashMap", "new HashMap<String, Object>()", {}),
    ],
)
def test_java(kind, text, expected):
    assert repr(literals.read(text, schema(kind), "Java")) == repr(expected)


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("String", "'a'", "a"),
        ("any", "'a'", "'a'"),
        ("Bigint", "5n", 5),
        ("float", "1e3", "1e3"),
        ("array of float", " [1, 2.5] and more", [1.0, 2.5]),
        ("array of String", "new Array('a', b)", ["a", "b"]),
        ("array of String", "[]", []),
        ("array of String", "[a,\nb]", "[a,\nb]"),
        ("array of array", "[[1, 'a'],\n [true]]", [[1, "a"], [True]]),
        ("dict", "{a: '5', 'b': [1, x], c: true}", {"a": 5, "b": [1, "x"], "c": True}),
        ("dict", "{}", {}),
    ],
)
def test_javascript(kind, text, expected):
    assert repr(literals.read(text, schema(kind), "JavaScript")) == repr(expected)


PIECES = [
    *"[]{}(),:'\" \n1a",
    *("[1],", "new HashMap<>()", 'put("",', "new ArrayList<>()", "add(", "new Array(", "{{"),
]
KINDS = {
    "Java": ["HashMap", "Array of long", "ArrayList of String", "double"],
    "JavaScript": ["dict", "array of float", "array of array", "Bigint"],
}


@settings(max_examples=300)
@given(
    start=st.sampled_from(["", "[", "{", "new HashMap<>() {"]),
    middle=st.lists(st.sampled_from(PIECES), max_size=5).map("".join),
    repeats=st.sampled_from([1, 3, 90]),
    end=st.sampled_from(["", "]", "}"]),
)
def test_no_text_crashes_or_hangs(start, middle, repeats, end):
    for language, kinds in KINDS.items():
        for kind in kinds:
            value = literals.read(start + middle * repeats + end, schema(kind), language)
            assert isinstance(value, str | list | dict | int | float)
