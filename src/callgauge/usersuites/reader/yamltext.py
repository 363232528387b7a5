"""YAML as plain data, built from the parser's events.

PyYAML's own loader is several times slower, lets the last of two keys win, guesses types before the
tool's schema is known, and has no limit on nesting or on what aliases expand to.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import yaml
from yaml import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from callgauge.core.text import brief
from callgauge.usersuites.reader.fields import Trail
from callgauge.usersuites.reader.scalars import Bare, is_open_to_doubt

MAX_DEPTH = 64
TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep."
MAX_EXPANSION = 100_000_000
"""The characters that all aliases together may stand for."""

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TABBED = re.compile(r"^ *\t[ \t]*", re.MULTILINE)
_HASH = re.compile(r" #[^\s#]+")
_BREAK = re.compile("[\n\x85\u2028\u2029]")
_TEXT_TAG = "tag:yaml.org,2002:str"


class BadYaml(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def untabbed(text: str) -> str:
    """YAML forbids indenting with tabs. They become spaces if their width makes no difference."""
    if "\t" not in text or not _TABBED.search(text):
        return text
    with suppress(BadYaml):
        read(text)  # They are all inside of texts.
        return text
    readings = []
    for width in (2, 4, 8):
        with suppress(BadYaml):
            readings.append((spaced := _spaced(text, width), read(spaced)))
    is_clear = readings and all(value == readings[0][1] for _, value in readings)
    return readings[0][0] if is_clear else text


def _spaced(text: str, width: int) -> str:
    return _TABBED.sub(lambda match: match[0].expandtabs(width), text)


def read(text: str) -> Any:
    try:
        return _Builder(text).document()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(max(error.character, 0))), 0)) + 1
        raise BadYaml(line, "Not YAML: it holds a control character.") from None


def _explained(error: yaml.MarkedYAMLError, text: str) -> BadYaml:
    line = error.problem_mark.line if error.problem_mark else 0
    message = f"Not YAML: {error.problem}"
    if error.context_mark and error.context_mark.line != line:
        message += f", {error.context} from line {error.context_mark.line + 1}"
    source = "".join(text.split("\n")[line : line + 1])
    if "\t" in source[: len(source) - len(source.lstrip())]:
        return BadYaml(line + 1, "Not YAML: the line is indented with a tab. Use spaces.")
    if re.search("(^|:) *\xa0", "\n".join(text.split("\n")[max(line - 1, 0) : line + 1]), re.M):
        return BadYaml(line + 1, "Not YAML: a no-break space stands for a space, here or above.")
    if "nesting depth" in str(error.problem):
        return BadYaml(line + 1, TOO_DEEP)
    is_colon = "mapping values" in str(error.problem)
    return BadYaml(line + 1, f"{message}.{' Put text with a colon in quotes.' * is_colon}")


class _Builder:
    def __init__(self, text: str) -> None:
        parser = _Parser(text)
        self._next, self._peek = parser.get_event, parser.peek_event
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        """Each one's value, its size in characters, and its height."""
        self._expanded = self._deepest = 0
        self._text, self._may_be_cut = text, bool(_HASH.search(text))

    @cached_property
    def _lines(self) -> list[str]:
        return _BREAK.split(self._text)

    def document(self) -> Any:
        self._next()
        if type(self._next()) is not DocumentStartEvent:
            return None
        value = self._value(self._next(), 0)
        self._next()
        if type(event := self._next()) is DocumentStartEvent and self._value(self._next(), 0):
            raise _bad(event, "A second document begins here. A file holds one.")
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if (kind := type(event)) is AliasEvent:
            return self._alias(event, depth)
        if event.anchor:
            return self._anchored(event, depth)
        if event.tag and event.tag != _TEXT_TAG:
            raise _bad(event, f"The tag {brief(event.tag)} is not supported. Put text in quotes.")
        if kind is ScalarEvent:
            text = event.value
            if self._may_be_cut and event.implicit[0]:
                _check_uncut(event, self._lines)
            return Bare(text) if event.implicit[0] and is_open_to_doubt(text) else text
        if depth >= self._deepest:
            self._reach(event, depth + 1)
        if kind is MappingStartEvent:
            return self._mapping(depth + 1)
        items = []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._value(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        merged = None
        while type(key := self._next()) is not MappingEndEvent:
            if type(key) is not ScalarEvent:
                raise _bad(key, "A key must be text. Put text that starts with { or [ in quotes.")
            if key.value in fields:
                raise _bad(key, f"The key {brief(key.value)} is given twice.")
            fields[key.value] = value = self._value(self._next(), depth)
            if type(value) is Bare and not value:
                _check_colon(key, self._lines)
            if key.value == "<<" and key.implicit[0]:
                merged = key
        return _merge(fields, merged) if merged else fields

    def _anchored(self, event: Any, depth: int) -> Any:
        name, event.anchor = event.anchor, None
        expanded, deepest, self._deepest = self._expanded, self._deepest, depth
        value = self._value(event, depth)
        size = self._peek().start_mark.index - event.start_mark.index + self._expanded - expanded
        self._anchors[name] = value, size, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise _bad(event, f"No &{event.anchor} comes before *{event.anchor}. Quote it if text.")
        value, size, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._expanded += size
        if self._expanded > MAX_EXPANSION:
            raise _bad(event, f"Aliases stand for more than {MAX_EXPANSION:,} characters.")
        return value

    def _reach(self, event: Any, depth: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise _bad(event, TOO_DEEP)


def _check_uncut(event: Any, lines: list[str]) -> None:
    """`user: Where is order #17?` would silently lose its end to a comment."""
    end = event.end_mark
    if end.line < len(lines) and (cut := _HASH.match(lines[end.line], end.column)):
        cure = "Put the value in quotes, or a space after the #."
        raise _bad(event, f"YAML takes {brief(cut[0][1:])} for the start of a comment. {cure}")


def _check_colon(key: Any, lines: list[str]) -> None:
    """`{total: 1,200}` would silently be a total of 1, and a key `200` without a value."""
    if not lines[key.end_mark.line][key.end_mark.column :].lstrip().startswith(":"):
        cure = "Inside { }, put text with a comma in quotes, and a space after each key's colon."
        raise _bad(key, f"YAML takes {brief(key.value)} for a key without a value. {cure}")


def _merge(fields: dict[str, Any], key: Any) -> dict[str, Any]:
    sources = fields.pop("<<")
    for source in sources if type(sources) is list else [sources]:
        if type(source) is not dict:
            raise _bad(key, "`<<` takes keys with values, or a list of those.")
        fields = source | fields
    return fields


def _bad(event: Any, message: str) -> BadYaml:
    return BadYaml(event.start_mark.line + 1, message)


def places(text: str) -> Iterator[tuple[Trail, int]]:
    """The trail and the line of each key and item."""
    following = _Parser(text).get_event

    def walk(event: Any, trail: Trail) -> Iterator[tuple[Trail, int]]:
        is_mapping = type(event) is MappingStartEvent
        position = 0
        while is_mapping or type(event) is SequenceStartEvent:
            inner: Any = following()
            if type(inner) in (MappingEndEvent, SequenceEndEvent):
                return
            place = (*trail, inner.value if is_mapping else position)
            yield place, inner.start_mark.line + 1
            yield from walk(following() if is_mapping else inner, place)
            position += 1

    following(), following()
    return walk(following(), ())
