"""What an unquoted YAML value means. YAML alone reads `no` as false and `12:30` as 750."""

import math
import re
from collections.abc import Collection
from typing import Any

from callgauge.usersuites.shapes import ANYTHING, Shape

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_NULLS = ("", "~", "null")
_TRUTHS = {"true": True, "false": False}
_FLAGS = _TRUTHS | {"yes": True, "on": True, "no": False, "off": False}
_LONGEST_NUMBER = 400

is_open_to_doubt = re.compile(f"{_NUMBER}|~|null|(?i:{'|'.join(_FLAGS)})|").fullmatch


class Bare(str):
    """An unquoted value that could be something other than text. Its place decides."""

    __slots__ = ()


def settle(value: Any, types: Collection[str] = ()) -> Any:
    """As plain JSON data. Where the JSON Schema `types` do not decide, JSON's spelling does."""
    if type(value) is Bare:
        return _scalar(str(value), types)
    return shaped(value, ANYTHING) if type(value) in (dict, list) else value


def shaped(value: Any, shape: Shape) -> Any:
    """As plain JSON data, with the schema deciding at every depth."""
    if type(value) is dict:
        return {key: shaped(item, shape[key]) for key, item in value.items()}
    if type(value) is list:
        return [shaped(item, shape[position]) for position, item in enumerate(value)]
    return settle(value, shape.types)


def _scalar(text: str, types: Collection[str]) -> Any:
    if text in _NULLS:
        return text if text == "~" and "string" in types and "null" not in types else None
    may_be_text = not types or "string" in types
    if (lowered := text.lower()) in _FLAGS:
        fits = not types or "boolean" in types
        return (_TRUTHS if may_be_text else _FLAGS).get(lowered, text) if fits else text
    fits = not types or "number" in types or "integer" in types
    if (
        not fits
        or len(text) > _LONGEST_NUMBER
        or (may_be_text and not _JSON_NUMBER.fullmatch(text))
    ):
        return text
    if text.lstrip("+-").isdigit():
        return int(text)
    if not math.isfinite(number := float(text)):
        return text
    return int(number) if "integer" in types and number.is_integer() else number
