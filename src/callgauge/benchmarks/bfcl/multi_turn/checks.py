"""Comparing the agent's simulators and results with the answer's, after a turn."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from callgauge.core.text import brief, shorten
from callgauge.core.verdict import Kind, Mistake

_NOTHING = object()


def state(got: Mapping[str, Any], wanted: Mapping[str, Any]) -> Mistake | None:
    """Both are simulators, by the names of their classes."""
    for owner, instance in wanted.items():
        for name, value in vars(instance).items():
            if not name.startswith("_") and value != (mine := getattr(got[owner], name, _NOTHING)):
                return Mistake(Kind.WRONG_STATE, _difference(f"{owner}.{name}", mine, value))
    return None


def results(
    made: Sequence[str], got: Sequence[str], calls: Sequence[str], wanted: Sequence[str]
) -> Mistake | None:
    """`got` must hold what the answer's `calls` gave. `made` are the agent's calls in the turn."""
    left = Counter(got)
    for call, result in zip(calls, wanted, strict=True):
        left[result] -= 1
        if left[result] < 0:
            is_called = tool_name(call) in map(tool_name, made)
            reason = f"no call gave what `{shorten(call)}` gives: {shorten(result)}"
            return Mistake(Kind.WRONG_ARGUMENT if is_called else Kind.WRONG_TOOL, reason)
    return None


def tool_name(call: str) -> str:
    return call.partition("(")[0].strip()


def _difference(path: str, got: Any, wanted: Any) -> str:
    """The first place at which two unequal values differ."""
    for key, mine, theirs in _children(_content(got), _content(wanted)):
        if mine != theirs:
            return _difference(f"{path}[{brief(key)}]", mine, theirs)
    return f"{path}: expected {_show(wanted)}, got {_show(got)}"


def _children(got: Any, wanted: Any) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(got, list) and isinstance(wanted, list):
        got, wanted = dict(enumerate(got)), dict(enumerate(wanted))
    if isinstance(got, dict) and isinstance(wanted, dict):
        for key in wanted | got:
            yield key, got.get(key, _NOTHING), wanted.get(key, _NOTHING)


def _content(value: Any) -> Any:
    """A simulated directory as its entries."""
    return getattr(value, "contents", value)


def _show(value: Any) -> str:
    if value is _NOTHING:
        return "nothing"
    if hasattr(value, "contents"):
        return "a directory"
    return (
        f"a file that holds {brief(value.content)}" if hasattr(value, "content") else brief(value)
    )
