"""Server-sent events, rebuilt into the body that the server would have sent without them."""

import json
from abc import ABC, abstractmethod
from typing import Any

import msgspec

from callgauge.core.jsontext import Json
from callgauge.models.transient import TransientError

STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")
"""How a stream begins. Servers do not always label one, and some send one unasked."""


class Stream(ABC):
    """Takes one response's bytes, in any pieces. Each API says what its events add up to."""

    def __init__(self) -> None:
        self.has_begun = False
        """Whether any of the model's output has come."""
        self.has_ended = False
        self._error: Json | None = None
        self._line: list[bytes] = []
        self._data = b""
        self._stray: list[bytes] = []

    @abstractmethod
    def add(self, event: Json) -> None: ...

    @abstractmethod
    def whole(self) -> Json: ...

    def feed(self, piece: bytes) -> None:
        *lines, rest = piece.split(b"\n")
        if lines:
            lines[0] = b"".join([*self._line, lines[0]])
            self._line.clear()
        self._line.append(rest)
        for line in lines:
            self._read(line.strip())

    def close(self) -> bytes:
        """The body, which may be an error's. Raises `TransientError` if the ending never came."""
        self._read(b"".join(self._line).strip())
        if self._error is None and not self.has_ended:
            # Gemini breaks off with an error in plain JSON.
            if (stray := _decode(b"".join(self._stray))) and "error" in stray:
                return json.dumps(stray).encode()
            # Ollama breaks off like this when it cannot parse a call.
            raise TransientError("The stream ended before the reply did.", "unexplained")
        # This encoder rejoins the halves of a character that came in two events.
        return json.dumps(self._error or self.whole()).encode()

    def _read(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data += value
            self._dispatch()
        elif field == b"error":  # Older llama.cpp.
            self._error = {"error": _decode(value) or value.decode(errors="replace")}
        elif not line and self._data.strip():
            raise TransientError("The stream holds an event that is not JSON.")
        elif line and not line.startswith(STARTS):
            self._stray.append(line)

    def _dispatch(self) -> None:
        """As soon as the data is whole, which may take several lines."""
        if self._data.strip() == b"[DONE]":
            self.has_ended = True
        elif (event := _decode(self._data)) is None:
            return
        elif event.get("error") or type(event.get("message")) is str:  # Flat, as llama.cpp's.
            self._error = self._error or (event if event.get("error") else {"error": event})
        else:
            self.add(event)
        self._data = b""


def _decode(data: bytes) -> Json | None:
    value: Any
    try:
        value = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        try:  # It takes NaN and half characters.
            value = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return value if type(value) is dict else {}
