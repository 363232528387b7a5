import json

import pytest

from callgauge.calls import Unreadable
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
