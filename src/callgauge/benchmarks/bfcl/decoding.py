"""Finding the calls in a reply."""

import re
from collections.abc import Iterable

from callgauge.benchmarks.bfcl.tasks import Language
from callgauge.calls import Call, native, python
from callgauge.core.chat import Message, Mode

_CALL_MARKUP = r"<tool_call>|<function=|\[TOOL_CALLS\]|\[\s*+[\w.]++\(\s*+\w++\s*+="


def read_calls(reply: Message, language: Language, mode: Mode) -> list[Call]:
    """The calls, as the official decoder sees them. Raises `Unreadable`."""
    if mode == "fc":
        return native.read(reply.tool_calls)
    inside = reply.content.strip("`\n ").removeprefix("[").removesuffix("]")
    if language == "Python":
        return python.read(f"[{inside}]")

    from callgauge.calls import java, javascript  # tree-sitter is slow to load.

    return java.read(inside) if language == "Java" else javascript.read(inside)


def attempts_a_call(reply: Message, functions: Iterable[str]) -> bool:
    """Whether a reply that holds no readable call was meant as one.

    Merely naming a function, even with its parameters as in `area(width, height)`, is no attempt.
    """
    if reply.tool_calls or re.search(_CALL_MARKUP, reply.content):
        return True
    spellings = {spelling for name in functions for spelling in (name, name.replace(".", "_"))}
    return any(_calls_by_name(reply.content, name) for name in spellings if name in reply.content)


def _calls_by_name(text: str, function: str) -> bool:
    name = re.escape(function)
    forms = (
        rf"\[\s*+{name}\(",
        rf"\b{name}\(\s*+(?:\w++\s*+=|[-\d'\"\[{{])",
        rf"""["'](?:name|function)["']\s*+:\s*+["']{name}["']""",
    )
    return re.search("|".join(forms), text) is not None
