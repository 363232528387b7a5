"""Whether a final text gives one of the accepted answers."""

import re
from collections.abc import Sequence

from callgauge.core.text import brief, shorten
from callgauge.core.verdict import Kind, Mistake

_IGNORED = str.maketrans("'", '"', ",./-_*^()")
# The format that the prompt asks for is neither JSON nor Python: its values need no quotes.
_FIELD_START = re.compile(r"""["']answer["']\s*+:|\{\s*+answer\s*+:""", re.IGNORECASE)
_FIELD_END = re.compile(r""",\s*+["']?context["']?\s*+:|\}""", re.IGNORECASE)


def official(text: str, answers: Sequence[str]) -> Mistake | None:
    """An answer must stand somewhere in the text, between word boundaries."""
    normal = _normal(text)
    if any(re.search(rf"\b{re.escape(_normal(answer))}\b", normal) for answer in answers):
        return None
    got = brief(_field(text) or text) if text else "an empty reply"
    return Mistake(Kind.WRONG_ANSWER, f"expected {describe(answers)}, got {got}")


def strict(text: str, answers: Sequence[str]) -> Mistake | None:
    """The `answer` field must be an answer, and nothing more."""
    if (field := _field(text)) is None:
        return Mistake(Kind.MALFORMED, f"expected an `answer` field, got {brief(text)}")
    if _words(field) in map(_words, answers):
        return None
    reason = f"`answer`: expected {describe(answers)}, got {brief(field)}"
    return Mistake(Kind.WRONG_ANSWER, reason)


def describe(answers: Sequence[str]) -> str:
    return shorten(" or ".join(map(repr, answers)))


def _field(text: str) -> str | None:
    """The last one counts, since a model may quote the format before it answers."""
    if not (starts := list(_FIELD_START.finditer(text))):
        return None
    return _FIELD_END.split(text[starts[-1].end() :], maxsplit=1)[0].strip().strip("'\"")


def _normal(text: str) -> str:
    return text.translate(_IGNORED).lower()


def _words(text: str) -> list[str]:
    return _normal(text.replace("\\'", "'").replace('\\"', '"')).strip('" ').split()
