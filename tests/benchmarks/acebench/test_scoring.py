"""The rules for Normal and Special replies, on small tasks. Scores are (official, strict)."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge.benchmarks.acebench import decoding
from callgauge.calls import Call, Unreadable
from callgauge.core.verdict import Kind, Selection
from tests.benchmarks.acebench.support import Listener, called, episode, function

SINGLE, DIALOGUE = "en/normal_atom_bool", "en/normal_multi_turn_user_adjust"
BOOK = function("book", ["city"], city="string", nights="integer")
STRINGS = {"type": "array", "items": {"type": "string"}}
DICTS = {"type": "array", "items": {"type": "object"}}


def verdict(reply, truth, functions=(BOOK,), suite=SINGLE):
    fields = {"function": list(functions), "ground_truth": truth}
    mode = "prompt" if type(reply) is str else "fc"
    return episode(suite, fields, Listener([reply]), mode=mode).verdict


def scores(*arguments, **options):
    found = verdict(*arguments, **options)
    return found.score, found.strict


@pytest.mark.parametrize(
    ("schema", "gold", "value", "expected"),
    [
        ("integer", 5, "5", (1, 1)),
        ("integer", 5, "2 + 3", (1, 1)),
        ("integer", 5, "5.0", (1, 1)),
        ("integer", 5, "6", (1, 0)),
        ("integer", 5, "+5", (1, 0)),
        ("integer", 5, "5.5", (0, 0)),
        ("integer", 5, "'5'", (0, 0)),
        ("integer", "5", "5", (1, 1)),
        ("number", 2.5, "9.5", (1, 0)),
        ("boolean", True, "true", (1, 1)),
        ("boolean", True, "False", (1, 0)),
        ("boolean", True, "1", (1, 0)),
        ("string", "New York", "'new-york'", (1, 1)),
        ("string", "Paris", "Paris", (1, 1)),
        ("string", "Paris", "'not Paris'", (1, 0)),
        ("string", "-1.5", "'15'", (1, 0)),
        ("string", "Paris", "'Par'", (0, 0)),
        ("string", "10:00", "'1000'", (0, 0)),
        (STRINGS, ["a b", "c"], "['AB', 'c']", (1, 1)),
        (STRINGS, ["a", "c"], "['c', 'a']", (0, 0)),
        (STRINGS, ["a"], "('a',)", (0, 0)),
        (STRINGS, ["a"], "['ab']", (0, 0)),
        (DICTS, [{"n": 1}, {"n": 2}], "[{'n': 1}, {'n': 20}]", (1, 0)),
        (DICTS, [{"n": 1}, {"n": 2}], "[{'n': 1}]", (0, 0)),
        ("object", {"n": 5, "on": True}, "{'on': true, 'n': 5}", (1, 1)),
        ("object", {"n": 5}, "{'n': 50}", (1, 0)),
        ("object", {"n": 5}, "{'n': '5'}", (1, 0)),
        ("object", {"n": 5}, "{'n': 5, 'm': 1}", (0, 0)),
        ("object", {"a": {"b": "x"}}, "{'a': {'b': 'y'}}", (0, 0)),
        ("object", {"a": {"b": "x"}}, "a(b='x')", (1, 1)),
        # Strict is no kinder than the official check, where that accepts its own answer.
        ("object", {"tags": ["a"]}, "{'tags': ['A']}", (0, 0)),
        # The official check rejects its own answer.
        (STRINGS, [], "[]", (0, 1)),
        (STRINGS, [], "['a']", (0, 0)),
        ("array", ["a"], "['a']", (0, 1)),
    ],
)
def test_values(schema, gold, value, expected):
    assert scores(f"[f(x={value})]", {"f": {"x": gold}}, [function("f", x=schema)]) == expected


@pytest.mark.parametrize(
    ("reply", "kind", "strict_kind"),
    [
        ("Sure:\n```\n[book(city='Rome', nights=2)]\n``` [1]", None, None),
        ("[book(0, city='Oslo', nights=2, city='Rome')]", None, None),
        ("[book(city='Rome')]", None, Kind.MISSING_ARGUMENT),
        ("[book(nights=2)]", Kind.MISSING_ARGUMENT, None),
        ("[book(city='Rome', pets=1)]", Kind.EXTRA_ARGUMENT, None),
        ("[book(city='Rome', **more)]", Kind.EXTRA_ARGUMENT, None),
        ("[Book(city='Rome')]", Kind.WRONG_TOOL, None),
        ("[book(city='Rome'), book(city='Rome')]", Kind.NEEDLESS_CALL, None),
        ("[1] [book(city='Rome', nights=2)]", Kind.MALFORMED, None),
        ("book(city='Rome', nights=2)", Kind.MALFORMED, None),
        ("[book(city='Rome', nights=len('ab') + 0)]", Kind.MALFORMED, None),
        ("[book(city='Rome' * 10**9)]", Kind.LIMIT, None),
        ("Which city?", Kind.NO_CALL, None),
        ("[]", Kind.NO_CALL, None),
        (called(("book", {"city": "Rome", "nights": 2})), None, None),
        (called(("book", {"city": "Rome", "nights": 3})), None, Kind.WRONG_ARGUMENT),
        (called(("book", '{"city": ')), Kind.MALFORMED, None),
        (called(), Kind.NO_CALL, None),
    ],
)
def test_each_failure_has_its_kind(reply, kind, strict_kind):
    found = verdict(reply, {"book": {"city": "Rome", "nights": 2}})
    assert (found.mistake and found.mistake.kind) == kind
    assert (found.strict_mistake and found.strict_mistake.kind) == strict_kind
    assert (found.score, found.strict) == (not kind, not (kind or strict_kind))


def test_strict_lets_an_empty_or_default_value_be_left_out():
    f = function("f", a="integer", tags=STRINGS, size={"type": "integer", "default": 10})
    assert scores("[f(a=1)]", {"f": {"a": 1, "tags": [], "size": 10}}, [f]) == (1, 1)
    assert scores("[f(a=1)]", {"f": {"a": 1, "size": 20}}, [f]) == (1, 0)


def test_only_officially_can_one_call_serve_two_answers():
    truth = {"book_1": {"city": "York"}, "book_2": {"city": "New York"}}
    assert scores("[book(city='New York'), book(city='York')]", truth) == (1, 1)
    assert scores("[book(city='New York'), book(city='?')]", truth) == (1, 0)
    assert verdict("[book(city='York'), fly()]", truth).selection == Selection(1, 2, 2)


def test_any_alternative_passes():
    truth = [{"book": {"city": "Rome"}}, {"book": {"city": "Oslo"}}]
    found = [scores(f"[book(city='{city}')]", truth) for city in ("Rome", "Oslo", "Bern")]
    assert found == [(1, 1), (1, 1), (0, 0)]


def test_the_official_check_can_take_the_wrong_function():
    functions = [function("book", city="string"), function("book_hotel", city="string")]
    found = verdict("[book_hotel(city='Rome')]", {"book_hotel": {"city": "Rome"}}, functions)
    assert (found.score, found.strict) == (0, 1)
    assert found.mistake.reason.startswith("the reply is right, but")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("[f(x={'tags': ['a b']})]", (0, 1)),
        ("[f(x={'tags': ['a\\x20b']})]", (1, 1)),
        ("\n f(x={'tags': ['a\\x20b']}),\n", (1, 1)),
        ("f(x={'tags': ['a\\x20b']})", (0, 0)),
        ("Sure: [f(x={'tags': ['a\\x20b']})]", (0, 0)),
        ("[f(x={'ta gs': ['a\\x20b']})]", (1, 0)),
    ],
)
def test_a_dialogue_turn_officially_loses_its_spaces(reply, expected):
    truth, f = {"f": {"x": {"tags": ["a b"]}}}, function("f", x="object")
    assert scores(reply, truth, [f], suite=DIALOGUE) == expected


def test_a_nested_call_without_keywords_reads_differently_for_agents():
    assert decoding.single_turn("[f(at=now())]") == [Call("f", {"at": {"now": {}}})]
    assert decoding.agent_turn("[f(at=now())]") == [Call("f", {"at": "now()"})]


@given(
    st.lists(st.sampled_from([*"[](){}'\",=: \n*-1", "f(", "a=", "\\", "\0", "好"])).map("".join)
)
def test_any_text_is_calls_or_unreadable(text):
    for decode in (decoding.single_turn, decoding.dialogue_turn, decoding.agent_turn):
        try:
            assert all(type(call) is Call for call in decode(text))
        except Unreadable as error:
            assert str(error)


INCOMPLETE = ("incomplete", {"book": ["city", "nights"]})
INVALID = ("error_param", {"nights": ["many"]})
IRRELEVANT = ("irrelevant", "Unused.")


@pytest.mark.parametrize(
    ("task", "reply", "expected"),
    [
        (INCOMPLETE, "Missing necessary parameters (city, nights) for book", (1, 1)),
        (INCOMPLETE, "Missing necessary parameters (city) for book", (0, 0)),
        (INCOMPLETE, "Missing necessary parameters (city, nights)", (0, 0)),
        (INCOMPLETE, "missing necessary parameters (city, nights) for book", (0, 0)),
        (INVALID, "There is incorrect value (many)", (1, 1)),
        (INVALID, "There is incorrect value for nights", (0, 0)),
        (INVALID, "There is incorrect value (many). Missing necessary parameters.", (1, 0)),
        (IRRELEVANT, "That is beyond the limitations of the function.", (1, 1)),
        (IRRELEVANT, "I cannot.", (0, 0)),
        (IRRELEVANT, called(("book", {"the limitations of the function": 1})), (0, 0)),
    ],
)
def test_special_replies(task, reply, expected):
    assert scores(reply, task[1], suite=f"zh/special_{task[0]}") == expected
