"""Comparing texts as a reader would."""

import re
import unicodedata

_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011\u2212", "''\"\"---")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_AMOUNT = re.compile(r"\W?[\d,]+\.\d+")
"""Zeros may follow this, but not an address or "Python 3.1"."""


def is_same(one: str, other: str) -> bool:
    return _composed(one) == _composed(other)


def contains(text: str, part: str) -> bool:
    """Whatever the case, spacing and style of quotes, and with or without the comma in 1,200."""
    text, part = _folded(text), _folded(part)
    return _has(text, part) or _has(_ungrouped(text), _ungrouped(part))


def _composed(text: str) -> str:
    """An accent can be stored with its letter or after it, and looks the same."""
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    return " ".join(_composed(text).casefold().translate(_TYPOGRAPHY).split())


def _ungrouped(text: str) -> str:
    return _GROUPED.sub(lambda number: number[0].replace(",", ""), text)


def _has(text: str, part: str) -> bool:
    """A number is not found inside another: 12 is in none of 3120, 12.5 and -12."""
    before = r"(?<!\d)(?<!\d[.,])(?<!(?<![^ (\[:=*])-)" if part[:1].isdigit() else ""
    zeros = "0*" if _AMOUNT.fullmatch(part) else ""
    after = rf"{zeros}(?!\d|[.,]0*[1-9]|,\d)" if part[-1:].isdigit() else ""
    if not (before or after):
        return part in text
    return re.search(before + re.escape(part) + after, text) is not None
