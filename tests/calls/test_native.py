import math

import pytest

from callgauge.calls import MAX_CHARACTERS, MAX_DEPTH, Call, TooLarge, Unreadable, native
from callgauge.core.chat import ToolCall


def read(*texts):
    return native.read([ToolCall("f", text) for text in texts])


def test_arguments_are_read_as_the_official_scorer_reads_them():
    assert read('{"a": 1, "a": 2}') == [Call("f", {"a": 2})]
    assert math.isnan(read('{"a": NaN}')[0].arguments["a"])


@pytest.mark.parametrize("text", ["", "[]", "null", '"{}"', "{'a': 1}", '{"a": 1', "{} {}"])
def test_one_bad_call_spoils_the_reply(text):
    with pytest.raises(Unreadable, match="not a JSON object"):
        read("{}", text)


def nested(depth):
    return '{"a": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_limits():
    assert read(nested(MAX_DEPTH))
    assert read('{"a": [' + "[], " * 500 + "[]]}")
    for text in (nested(MAX_DEPTH + 1), nested(100_000), f'{{"a": "{"x" * MAX_CHARACTERS}"}}'):
        with pytest.raises(TooLarge):
            read(text)
