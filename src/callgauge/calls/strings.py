"""The forms in which BFCL and ACEBench compare the strings in calls."""

import re

_IGNORED = str.maketrans("'", '"', " ,./-_*^")
# A minus is a sign only where it cannot be a hyphen or a subtraction. A point is a decimal point
# only as the one point of its number, so that dates and addresses may still be spelt either way.
_SIGN = re.compile(r"""(^|[,;:=(\[{<>*/^$'"]) *+-(?= *+\$?\.?\d)""")
_POINT = re.compile(r"(?<![\d.])(\d++|(?<!\w))\.(?=\d++(?!\.\d))")


def official_form(text: str) -> str:
    return text.translate(_IGNORED).lower()


def strict_form(text: str) -> str:
    """The official form, except that "-1.5" is not "15"."""
    # Each becomes a private-use character, which the official form leaves alone.
    return official_form(_POINT.sub("\\1\ue001", _SIGN.sub("\\1\ue000", text)))
