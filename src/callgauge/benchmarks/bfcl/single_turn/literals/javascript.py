"""JavaScript values."""

import re
from typing import Any

from callgauge.benchmarks.bfcl.single_turn.literals import scalars
from callgauge.calls.call import unquoted

_FORMS: scalars.Forms = {
    "integer": (scalars.INTEGER, int),
    "Bigint": (f"{scalars.INTEGER}n", int),
    "float": (r"(-?\d+(?:\.\d+)?)", float),
    "Boolean": scalars.BOOLEAN,
}
_LIST = re.compile(r"\[(.*?)\]|new\s+Array\((.*?)\)")
_ENTRY = re.compile(r"([^:]++):\s*+(.*?)(?:,\s*(?=[^,]+:)|$)")


def _rows(opening: str, closing: str) -> str:
    # A row ends at the first bracket that the next row or the end follows. Being atomic, the group
    # never tries a later one, which would take exponential time on a long list that is not closed.
    row = rf"(?>\[.*?\]\s*+(?=,\s*+\[|{closing}))"
    return rf"{opening}\s*+{row}(?:,\s*+{row})*+{closing}"


_TABLE = re.compile(_rows(r"\[", r"\]") + "|" + _rows(r"new\s+Array\(", r"\)"))


def read(text: str, kind: str, element: str | None = None) -> Any:
    if kind == "array":
        return _array(text.strip(), element)
    if kind == "dict":
        return _dict(text.strip())
    return unquoted(text) if kind == "String" else scalars.read(text, kind, _FORMS)


def _array(text: str, element: str | None) -> Any:
    if match := _TABLE.match(text):
        first, *others = re.findall(r"\[(.*?)\]", match[0])
        rows = (first.strip().removeprefix("["), *others)
        return [[_guess(item) for item in row.split(",")] for row in rows]
    if not (match := _LIST.match(text)):
        return text
    inside = (match[1] or match[2] or "").strip()
    items = inside.split(",") if inside else []
    return [read(item.strip(), element) if element else _guess(item) for item in items]


def _dict(text: str) -> Any:
    if not (match := re.match(r"\{(.*?)\}", text)):
        return text
    entries = _ENTRY.findall(match[1])
    return {key.strip().strip("'\""): _entry(value.strip()) for key, value in entries}


def _entry(text: str) -> Any:
    if text.startswith("[") and text.endswith("]"):
        return _array(text, None)
    return _guess(text.strip("'\""))


def _guess(text: str) -> Any:
    text = text.strip()
    return inside if (inside := unquoted(text)) != text else scalars.guess(text)


def write(value: Any, kind: str, element: str | None = None) -> str:
    """Source text that `read` turns back into the value, where there is any."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_inner(item)}' for key, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inner, value))}]"
    return scalars.write(value, "n" if kind == "Bigint" else "")


def _inner(value: Any) -> str:
    return f"'{value}'" if isinstance(value, str) else write(value, "any")
