import pytest

from callgauge.benchmarks.tsq import match
from callgauge.benchmarks.tsq.tasks import Problem
from callgauge.calls import python
from callgauge.core.chat import Tool

TYPES = {"n": "integer", "s": "string", "xs": "array", "unit": "string"}
SCHEMA = {"properties": {name: {"type": kind} for name, kind in TYPES.items()}, "required": ["n"]}
TOOLS = (Tool("f", "", SCHEMA), Tool("g", "", {}))


@pytest.mark.parametrize(
    ("reply", "reference", "kind"),
    [
        ("[g(), f(n=2), f(n=1.0)]", "[f(n=1), f(n=2), g()]", None),
        ("[]", "[]", None),
        ("[]", "[g()]", "no_call"),
        ("[g()]", "[g(), g()]", "no_call"),
        ("[g()]", "[]", "needless_call"),
        ("[g(), g()]", "[g()]", "needless_call"),
        ("[h()]", "[g()]", "wrong_tool"),
        ("[f(n=1), f(n=1)]", "[f(n=1), f(n=2)]", "wrong_argument"),
        ("[f(n=True)]", "[f(n=1)]", "wrong_argument"),
        ("[f(n='1')]", "[f(n=1)]", "wrong_argument"),
        ("[f(n=1, xs=[2, 1])]", "[f(n=1, xs=[1, 2])]", "wrong_argument"),
        ("[f(n=1, s='-1.5')]", "[f(n=1, s='15')]", "wrong_argument"),
        ("[f(n=1, s=' new  YORK')]", "[f(n=1, s='New York')]", None),
        ("[f(n=1, s='[1, 2]')]", "[f(n=1, s=[1, 2])]", None),
        ("[f(n=1)]", "[f(n='1')]", None),
        ("[f(n=1)]", "[f(n=1, unit='m')]", None),
        ("[f(n=1, unit='m', s=None)]", "[f(n=1)]", None),
        ("[f(n=1, unit='km')]", "[f(n=1)]", "extra_argument"),
        ("[f(n=1)]", "[f(n=1, unit='km')]", "missing_argument"),
        ("[f()]", "[f(n=7)]", "missing_argument"),
    ],
)
def test_rules(reply, reference, kind):
    problem = Problem((), TOOLS, None, defaults={"f": {"unit": "m", "n": 7}})
    mistake = match.check(python.read(reply), python.read(reference), problem)
    assert (mistake and mistake.kind) == kind


@pytest.mark.parametrize(
    ("reply", "kind"), [("[g()]", None), ("[]", "no_call"), ("[g(), f(n=2)]", "wrong_argument")]
)
def test_some_calls_of_a_stepwise_reference_are_enough(reply, kind):
    problem = Problem((), TOOLS, None, is_stepwise=True)
    mistake = match.check(python.read(reply), python.read("[f(n=1), g(), g()]"), problem)
    assert (mistake and mistake.kind) == kind
