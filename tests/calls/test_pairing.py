import itertools

from hypothesis import given
from hypothesis import strategies as st

from callgauge.calls import pairing
from callgauge.core.verdict import Kind, Mistake

TOOL, ARGUMENT = Mistake(Kind.WRONG_TOOL, "tool"), Mistake(Kind.WRONG_ARGUMENT, "argument")
ROW = st.lists(st.sampled_from([None, TOOL, ARGUMENT]), min_size=4, max_size=4)


@given(st.lists(ROW, min_size=4, max_size=4))
def test_a_pairing_is_found_whenever_there_is_one(table):
    orders = itertools.permutations(range(4))
    exists = any(not any(map(list.__getitem__, table, order)) for order in orders)
    assert (pairing.unmatched(table) is None) == exists


def test_a_wrong_argument_says_more_than_a_wrong_tool():
    assert pairing.unmatched([[TOOL, ARGUMENT], [ARGUMENT, TOOL]]) is ARGUMENT
