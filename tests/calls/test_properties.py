"""The readers never crash or hang, and what is written reads back unchanged."""

import contextlib
import keyword

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from callgauge.calls import Call, Unreadable, java, javascript, native, python, trees
from callgauge.core.chat import ToolCall

names = st.from_regex(r"[a-z][a-z0-9]{0,6}_[a-zA-Z0-9]{0,3}", fullmatch=True).filter(
    lambda name: not keyword.iskeyword(name)
)
dotted = st.lists(names, min_size=1, max_size=3).map(".".join)
scalars = st.none() | st.booleans() | st.integers() | st.text()
values = st.recursive(
    scalars | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)
calls = st.builds(Call, dotted, st.dictionaries(names, values, max_size=4))

PIECES = [
    *"()[]{},=.:;'\"\\+-*/%<>~@#\n\0 ",
    *("f(", "x=", "**", "<<", "9", "99999", "1e999", "0x", "'%s'", "new ", "lambda", "not ", "é"),
    *("\ud800", "null", "new int[3]", "{{", "}}", "=>", "`"),
]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
operands = st.sampled_from(
    ["9", "0", "-7", "10**9", "2.5", "1j", "'%9s'", "b'a'", "[0]", "{1}", "()"]
)
operators = st.sampled_from(["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^", "@"])
arithmetic = st.recursive(
    operands, lambda inner: st.tuples(inner, operators, inner).map(lambda p: f"({' '.join(p)})")
)
texts = st.text() | noise | (noise | arithmetic).map(lambda text: f"f(x={text})")

READERS = {
    "python": lambda text: python.read(f"[{text}]"),
    "java": java.read,
    "javascript": javascript.read,
    "native": lambda text: native.read([ToolCall("f", text)]),
}


@pytest.mark.parametrize("language", READERS)
@settings(max_examples=500)
@given(text=texts, repeats=st.sampled_from([1, 1, 1, 200]))
def test_any_text_gives_calls_or_is_unreadable(language, text, repeats):
    with contextlib.suppress(Unreadable):
        found = READERS[language](text * repeats)
        assert all(isinstance(call, Call) for call in found)
        assert len(repr(found)) < 10_000_000


@given(st.lists(calls, max_size=3))
def test_python_calls_read_back(written):
    assert repr(python.read(python.write(written))) == repr(written)


@given(calls)
def test_native_calls_read_back(call):
    assert repr(native.read([native.write(call)])) == repr([call])


printable = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="\\'\""))
one_kind_of_quote = st.tuples(printable, st.sampled_from(["", " ", "'", '"']), printable).map(
    "".join
)


@pytest.mark.parametrize("reader", [java, javascript], ids=["java", "javascript"])
@given(call=st.builds(Call, dotted, st.dictionaries(names, one_kind_of_quote, max_size=4)))
def test_java_and_javascript_calls_read_back(reader, call):
    assert reader.read(trees.write(call)) == [call]
