"""Java values."""

import re
from typing import Any

from callgauge.benchmarks.bfcl.single_turn.literals import scalars

_DECIMAL = r"(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)"
_FORMS: scalars.Forms = {
    **dict.fromkeys(("byte", "short", "integer"), (scalars.INTEGER, int)),
    "long": (f"{scalars.INTEGER}[lL]", int),
    "double": (_DECIMAL, float),
    "float": (f"{_DECIMAL}[fF]", float),
    "boolean": scalars.BOOLEAN,
}
_SUFFIXES = {"long": "L", "float": "f"}
_QUOTES = {"String": '"', "char": "'"}
_NEW_LIST = r"new\s+ArrayList<\w*>"
_NEW_MAP = r"new\s+HashMap<.*?>\s*+\(\)"


def read(text: str, kind: str, element: str | None = None) -> Any:
    if kind == "Array":
        return _array(text, element)
    if kind == "ArrayList":
        return _array_list(text, element)
    return _hash_map(text) if kind == "HashMap" else scalars.read(text, kind, _FORMS)


def _array(text: str, element: str | None) -> Any:
    """Unlike those of an ArrayList, an array's strings keep their quotes."""
    if not (match := re.search(r"new\s+\w+\[\]\s*\{(.*?)\}", text)):
        return text
    items = filter(None, map(str.strip, match[1].split(",")))
    return [scalars.read(item, element, _FORMS) for item in items]


def _array_list(text: str, element: str | None) -> Any:
    if match := re.search(rf"{_NEW_LIST}\(Arrays\.asList\((.+?)\)\)", text):
        items = match[1].split(",")
    elif match := re.search(rf"{_NEW_LIST}\(\)\s*\{{\{{(.+?)\}}\}}", text, re.DOTALL):
        items = re.findall(r"add\((.+?)\)", match[1])
    else:
        return [] if re.search(rf"{_NEW_LIST}\(\)", text) else text
    if element in _QUOTES:
        return [item.strip()[1:-1] for item in items]
    return [scalars.read(item.strip(), element, _FORMS) for item in items]


def _hash_map(text: str) -> Any:
    if match := re.search(rf"{_NEW_MAP}\s*+\{{([^}}]*+)\}}", text, re.DOTALL):
        entries = re.findall(r'put\("(.*?)",\s*+(.*?)\)', match[1])
        return {key: _guess(value.strip()) for key, value in entries}
    return {} if re.search(_NEW_MAP, text) else text


def _guess(text: str) -> Any:
    if text.startswith('"') and text.endswith('"'):
        return text[1:-1]
    for kind in _SUFFIXES:
        if (number := scalars.read(text, kind, _FORMS)) is not text:
            return number
    return scalars.guess(text)


def write(value: Any, kind: str, element: str | None = None) -> str:
    """Source text that `read` turns back into the value, where there is any."""
    if isinstance(value, dict):
        puts = "".join(f'put("{key}", {_quoted(item)}); ' for key, item in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts}}}}}"
    if not isinstance(value, list):
        return scalars.write(value, _SUFFIXES.get(kind, ""))
    quote = _QUOTES.get(element or "", "") if kind == "ArrayList" else ""
    items = ", ".join(f"{quote}{write(item, element or 'any')}{quote}" for item in value)
    if kind == "Array":
        return f"new Object[]{{{items}}}"
    return f"new ArrayList<>(Arrays.asList({items}))" if value else "new ArrayList<>()"


def _quoted(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else scalars.write(value)
