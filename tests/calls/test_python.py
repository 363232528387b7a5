import warnings

import pytest

from callgauge.calls import MAX_CHARACTERS, Call, TooLarge, Unreadable, python


def value(text):
    (call,) = python.read(f"[f(x={text})]")
    return call.arguments["x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5", 5),
        ("5.0", 5.0),
        ("None", None),
        ("...", "..."),
        ("true", "true"),
        ("[1, (2, 3), {'a': b}]", [1, (2, 3), {"a": "b"}]),
        ("-5", -5),
        ("+5", -5),
        ("~5", -5),
        ("1/2", 0.5),
        ("+5 + 0", 5),
        ("-2**2 * 1", -4),
        ("'a' + 'b'", "ab"),
        ("[0] * 3", [0, 0, 0]),
        ("'%03d%%' % 7", "007%"),
        ("1 ** 10**100", 1),
        ("g(y=1)", {"g": {"y": 1}}),
        ("g( 1,2 )", "g(1, 2)"),
        ('data [ "a" ]', "data['a']"),
    ],
)
def test_values(text, expected):
    assert value(text) == expected
    assert type(value(text)) is type(expected)


@pytest.mark.parametrize(
    "text",
    [
        *("a.b", "lambda: 1", "{1}", "f'{a}'", "[a for a in b]", "1 < 2", "--5", "-a", "-'a'"),
        *("a + 1", "len('a') + 1", "1/0", "'a' + 1", "{[1]: 2}", "{**a}", "2.0 ** 9999", "'\0'"),
    ],
)
def test_values_that_make_the_reply_unreadable(text):
    with pytest.raises(Unreadable) as caught:
        value(text)
    assert not isinstance(caught.value, TooLarge)


def test_names_and_arguments():
    assert python.read("[a.b.c(1, lambda: 0, x=1, x=2), g().h(**k)]") == [
        Call("a.b.c", {"x": 2}),
        Call("h", {None: "k"}),
    ]


@pytest.mark.parametrize("text", ["[f(), 1]", "[[f()]]", "[f()] [g()]", "[f(); g()]", "[f(x=1]"])
def test_anything_but_calls_is_unreadable(text):
    with pytest.raises(Unreadable):
        python.read(text)


def test_nothing_is_run(tmp_path):
    marker = tmp_path / "marker"
    with pytest.raises(Unreadable):
        value(f"open({str(marker)!r}, 'w').name + ''")
    assert not marker.exists()


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "1 << 10**12",
        "0x" + "f" * 5000,
        "'a' * 10**10",
        "[[[0] * 999] * 999] * 999",
        "[" + "'a' * 99999, " * 99 + "]",
        "'%9999999999d' % 1",
        "'%*d' % (10**10, 1)",
        "('%(a)s' * 9999) % {'a': 'b' * 9999}",
        "[" * 150 + "]" * 150,
        "[" * 5000 + "]" * 5000,
        "1" + "+1" * 50_000,
        "-" * 50_000 + "1",
        repr("a" * MAX_CHARACTERS),
    ],
    ids=lambda text: text[:30],
)
def test_limits(text):
    with pytest.raises(TooLarge):
        value(text)


def test_an_odd_escape_is_read_whatever_the_warning_filter():
    with warnings.catch_warnings(action="error"):
        assert value(r"'\d'") == "\\d"
