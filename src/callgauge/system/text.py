"""Text files as people save them: UTF-8 or UTF-16, with any line ends, plain or gzip."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from callgauge.core import jsontext
from callgauge.core.errors import InputError

# Files that were joined with `cat` have a byte order mark at each seam.
_GAP = re.compile(r"[\s\ufeff]*")
_PLAIN = json.JSONDecoder()


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    """A failure to read, at the start or later, is an `InputError`."""
    try:
        with _unpacked(path) as (stream, encoding), io.TextIOWrapper(stream, encoding) as text:
            yield text
    except UnicodeError as error:
        where = f", at line {line}" if (line := _undecodable_line(path)) else ""
        raise InputError(f"{path} is not UTF-8 text{where}. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise InputError(f"Cannot read {path}: {cause}.") from error


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[Any, str]]:
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        yield stream, json.detect_encoding(stream.peek(4)[:4])


def _undecodable_line(path: Path) -> int | None:
    """By reading it again, which a pipe does not allow."""
    if not path.is_file():
        return None
    line = 1
    with suppress(OSError, EOFError, zlib.error), _unpacked(path) as (stream, encoding):
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            while chunk := stream.read1(2**16):
                line += decoder.decode(chunk).count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].decode(error.encoding, "replace").count("\n")
    return None


def read_text(path: Path, limit: int | None = None) -> str:
    with open_text(path) as stream:
        text = stream.read(-1 if limit is None else limit + 1)
    if limit is not None and len(text) > limit:
        raise InputError(f"{path} has more than {limit:,} characters, which is the limit.")
    return text


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line: one a line, spread over several, or the items of an array.

    As long as there is one a line, the file is streamed.
    """
    with open_text(path) as stream:
        is_first = True
        for number, line in enumerate(stream, 1):
            if not (text := line.lstrip("\ufeff").strip()):
                continue
            try:
                value = None if is_first and text.startswith("[") else jsontext.decode(text)
            except (ValueError, RecursionError):
                value = None
            if value is None:
                rest = line + stream.read()
                yield from ((n, one) for n, _, one in split_json(rest, path, first_line=number))
                return
            yield number, value
            is_first = False


def split_json(
    text: str, path: Path, decoder: json.JSONDecoder | None = None, first_line: int = 1
) -> Iterator[tuple[int, str, Any]]:
    """The line, the text and the value of each record."""
    line, counted = first_line, 0
    try:
        for start, end, value in _records(text, decoder or _PLAIN):
            line, counted = line + text.count("\n", counted, start), start
            source = text[start:end]
            # Half a character can only be written as an escape, and cannot be stored.
            is_suspect = "\\ud" in source or "\\uD" in source
            yield line, source, jsontext.decode(source) if is_suspect else value
    except json.JSONDecodeError as error:
        place = json.JSONDecodeError(error.msg, text, _blamed(text, error.pos))
        raise InputError(
            f"{path}, line {place.lineno + first_line - 1}: "
            f"not JSON ({place.msg.removesuffix(' at')}, column {place.colno})."
        ) from None


def _blamed(text: str, position: int) -> int:
    """A line that was cut short is only noticed where the next record, or the file's end, is."""
    is_next = position == len(text) or text.startswith("\n{", position - 1)
    return len(text[:position].rstrip()) if is_next else position


def _records(text: str, decoder: json.JSONDecoder) -> Iterator[tuple[int, int, Any]]:
    def skip(position: int) -> int:
        gap = _GAP.match(text, position)
        return gap.end() if gap else position

    position, is_in_array = skip(0), False
    while position < len(text) or is_in_array:
        if text.startswith("]" if is_in_array else "[", position):
            position, is_in_array = skip(position + 1), not is_in_array
            continue
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError:
            raise
        except RecursionError:
            raise json.JSONDecodeError("Nested too deeply", text, position) from None
        except ValueError:
            raise json.JSONDecodeError("A number is too long", text, position) from None
        yield position, end, value
        position = skip(end)
        if is_in_array and not text.startswith("]", position):
            if not text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' delimiter", text, position)
            position = skip(position + 1)
