import pytest

from callgauge.calls import Call, TooLarge, Unreadable, java, javascript

both = pytest.mark.parametrize("reader", [java, javascript], ids=["java", "javascript"])


@both
def test_only_the_first_call_is_read(reader):
    assert reader.read("a.f(x=1, 'dropped'); g()") == [Call("a.f", {"x": "1"})]


@both
def test_a_bare_name_becomes_an_argument_without_one(reader):
    assert reader.read("f(y, x=1);") == [Call("f", {None: "y", "x": "1"})]


@both
@pytest.mark.parametrize("text", ["f(x=1, x=2);", "f(a, b);", "Sure! f(x=1) is it", "f(x=="])
def test_unreadable(reader, text):
    with pytest.raises(Unreadable):
        reader.read(text)


@both
def test_no_call(reader):
    assert reader.read("") == []


@both
@pytest.mark.parametrize("text", ["f(x=" + "(" * 3000 + "1" + ")" * 3000 + ")", "f();" * 9000])
def test_limits(reader, text):
    with pytest.raises(TooLarge):
        reader.read(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'"a\n é"', r"a\n é"),
        ("'c'", "c"),
        ("String.class", "String.class"),
        ('a.b( "c" )', 'a.b( "c" )'),
        ('new Foo( 1 ,"a b" )', 'new Foo(1, "a b")'),
        ('new HashMap<String, Object>() {{ put("a", 1); }}', "new HashMap<String,Object>()"),
        ('new String[] { "a", "b" }', 'new String[]{"a","b"}'),
        ("1 + 2", "1+2"),
    ],
)
def test_java_values(text, expected):
    assert java.read(f"f(x={text});") == [Call("f", {"x": expected})]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("'a'", "a"), ("\"'a'\"", "'a'"), ("{a: [1, 2]}", "{a: [1, 2]}"), ("`a`", "`a`")],
)
def test_javascript_values(text, expected):
    assert javascript.read(f"f(x={text});") == [Call("f", {"x": expected})]


def test_a_javascript_call_must_be_a_statement_of_its_own():
    assert javascript.read("f(), g()") == javascript.read("const a = f(x=1)") == []


@pytest.mark.parametrize(("reader", "garbage"), [(java, "))-"), (javascript, "**}a")])
def test_garbage_that_takes_minutes_to_parse_is_given_up(reader, garbage):
    with pytest.raises(TooLarge, match="in time"):
        reader.read(garbage * 4000 + "1**>" + "]" * 3000)


@both
def test_a_long_call_is_read(reader):
    assert reader.read(f"f(x='{'a' * 15_000}');") == [Call("f", {"x": "a" * 15_000})]
