"""Numbers and booleans, which both languages spell much alike."""

import contextlib
import re
from collections.abc import Callable, Mapping
from typing import Any

Forms = Mapping[str, tuple[str, Callable[[str], Any]]]
"""For each type, a pattern whose first group is the value, and the function that reads it."""

INTEGER = r"(-?\d+)"
BOOLEAN = (r"(true|false)\Z", "true".__eq__)


def read(text: str, kind: str | None, forms: Forms) -> Any:
    if kind and kind in forms:
        pattern, convert = forms[kind]
        if match := re.match(f"{pattern}$", text):
            return convert(match[1])
    return text


def guess(text: str) -> Any:
    """A value whose type nobody declared."""
    if text in ("true", "false"):
        return text == "true"
    for convert in (int, float):
        with contextlib.suppress(ValueError):
            return convert(text)
    return text


def write(value: Any, suffix: str = "") -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value}{suffix}" if isinstance(value, int | float) else str(value)
