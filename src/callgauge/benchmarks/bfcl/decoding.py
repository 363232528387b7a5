"""Finding the calls in a reply."""

import re
from collections.abc import Iterable

from callgauge.benchmarks.bfcl.formats import USUAL, Format, Language
from callgauge.calls import Call, Unreadable, json_list, native, python
from callgauge.core.chat import Message, Mode

_CALL_MARKUP = r"<tool_call>|<function=|\[TOOL_CALLS\]|\[\s*+[\w.]++\(\s*+\w++\s*+="


def read_calls(reply: Message, language: Language, mode: Mode, form: Format = USUAL) -> list[Call]:
    """The calls, as the official decoder sees them. Raises `Unreadable`."""
    if mode == "fc":
        return native.read(reply.tool_calls)
    inside = reply.content.strip("`\n ").removeprefix("[").removesuffix("]")
    if language == "Python":
        return _read_as(form, f"[{inside}]")

    from callgauge.calls import java, javascript  # tree-sitter is slow to load.

    return java.read(inside) if language == "Java" else javascript.read(inside)


def _read_as(form: Format, text: str) -> list[Call]:
    if form.tagged:
        text, closing, _ = text.partition("<TOOLCALL>")[2].partition("</TOOLCALL>")
        if not closing:
            raise Unreadable("it has no <TOOLCALL> tags")
    if form.syntax == "python":
        return python.read(text.strip().strip("'"))
    if form.syntax == "json":
        return json_list.read(text)

    from callgauge.calls import xml_tree

    return xml_tree.read(text, verbose=form.syntax == "verbose_xml")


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
        rf"<function name=.{name}",
        rf"\b{name}\(\s*+(?:\w++\s*+=|[-\d'\"\[{{])",
        rf"""["'](?:name|function)["']\s*+:\s*+["']{name}["']""",
    )
    return re.search("|".join(forms), text) is not None
