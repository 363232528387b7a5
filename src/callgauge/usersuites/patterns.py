"""A suite's regular expressions: searching with one, and making up a text that it matches."""

import functools
import re
import string
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from callgauge.core.errors import CallgaugeError
from callgauge.core.text import brief

SECONDS = 1.0
"""For one search. Nothing else in the run goes on meanwhile."""
_BRACE = re.compile(r"(\\N\{|\\.|\{(?:\d+|\d*,\d*)\})|\{", re.DOTALL | re.ASCII)
_LONGEST = 1000
_CANDIDATES = "a1A " + string.printable


@functools.lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """As `re` reads it, for `regex`, which has a time limit. Raises `ValueError`."""
    import regex

    try:
        re.compile(pattern)
        # To `regex`, the braces in `/users/{id}` would ask for a fuzzy match.
        return regex.compile(_BRACE.sub(lambda found: found[1] or r"\{", pattern))
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        raise ValueError(error) from None


def is_found(pattern: str, text: str) -> bool:
    try:
        return compiled(pattern).search(text, timeout=SECONDS) is not None
    except TimeoutError:
        raise CallgaugeError(
            f"The suite's pattern {brief(pattern)} takes over {SECONDS:g} s on {brief(text)}. "
            "Write it without a repeat inside a repeat."
        ) from None


@functools.lru_cache(maxsize=1024)
def text_matching(pattern: str) -> str | None:
    """None if the plainest reading of the pattern does not match it."""
    try:
        text = _spell(_parser.parse(pattern))  # The parse tree is not a promised interface.
        return text if is_found(pattern, text) else None
    except (LookupError, TypeError, ValueError, CallgaugeError):
        return None


def _spell(parts: Iterable[tuple[Any, Any]]) -> str:
    return "".join(_part(str(operation), value) for operation, value in parts)[:_LONGEST]


def _part(operation: str, value: Any) -> str:
    match operation:
        case "LITERAL":
            return chr(value)
        case "ANY":
            return "a"
        case "NOT_LITERAL":
            return "b" if value == ord("a") else "a"
        case "IN":
            return _member([(str(kind), one) for kind, one in value])
        case "BRANCH":
            return _spell(value[1][0])
        case "SUBPATTERN":
            return _spell(value[-1])
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            is_gap = not value[0] and str(value[2][0][0]) == "ANY"  # `.*` may part two words.
            return " " if is_gap else _spell(value[2]) * min(int(value[0]), _LONGEST)
        case "ASSERT":
            return _spell(value[1])
    return ""


def _member(items: list[tuple[str, Any]]) -> str:
    kind, first = items[0]
    if kind in ("LITERAL", "RANGE"):
        return chr(first if kind == "LITERAL" else first[0])
    fitting = (
        c for c in _CANDIDATES if any(_holds(*one, c) for one in items) != (kind == "NEGATE")
    )
    return next(fitting, "")


def _holds(kind: str, value: Any, character: str) -> bool:
    if kind == "CATEGORY":
        name = str(value)
        letter = "d" if "DIGIT" in name else "s" if "SPACE" in name else "w"
        return bool(re.match(f"\\{letter}", character)) != ("NOT" in name)
    low, high = value if kind == "RANGE" else (value, value)
    return kind != "NEGATE" and bool(low <= ord(character) <= high)
