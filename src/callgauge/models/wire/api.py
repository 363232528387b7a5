"""What each API's format must provide, and the pieces that several of them use."""

import json
from typing import Any, Protocol

import msgspec

from callgauge.core.chat import Reply, Request
from callgauge.core.jsontext import Json, dig


class Api(Protocol):
    path: str
    """Where requests go, below the base URL."""

    def __init__(self, model: str, base_url: str) -> None: ...

    def headers(self, key: str) -> dict[str, str]: ...

    def write(self, request: Request) -> Json: ...

    def read(self, body: Json) -> Reply:
        """The reply in a body that holds no error. Raises `TransientError` if there is none."""
        ...


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if type(found) is str else ""


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if type(found) is list else []


def tokens_at(value: Any, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and 0 <= found < 2**40 else None


def argument_text(arguments: Any) -> str:
    return arguments if type(arguments) is str else json.dumps(arguments, ensure_ascii=False)


def argument_object(text: str) -> Json | None:
    """The arguments, if a server that parses the history would take them."""
    try:
        return msgspec.json.decode(text, type=dict)
    except (ValueError, RecursionError):
        return None
