"""What each API's format must provide, and the pieces that several of them use."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from callgauge.core.chat import Message, Reply, Request, Tool
from callgauge.core.jsontext import Json, dig

PLACEHOLDER = "(no text)"
"""Stands where an API refuses an empty message, or insists on a turn of the user's."""


class Api(ABC):
    parameter_names: ClassVar[re.Pattern[str] | None] = None
    """What a tool's parameters may be called, if the API has a rule."""
    gives_ids: ClassVar[bool] = True
    """Whether a call without an id is an oddity."""

    def __init__(self, model: str, base_url: str) -> None:
        self.model = model
        self.base_url = base_url

    @abstractmethod
    def url(self) -> str: ...

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def write(self, request: Request) -> Json: ...

    @abstractmethod
    def read(self, body: Json) -> Reply:
        """The reply in a body that holds no error. Raises `TransientError` if there is none."""

    def versioned(self, version: str) -> str:
        """The base URL, which this API's users write both with and without its version."""
        has_version = re.search(r"/v\d\w*$", self.base_url)
        return self.base_url if has_version else f"{self.base_url}/{version}"


def renamed(sampling: Mapping[str, Any], names: Mapping[str, str | None]) -> Json:
    """The settings under an API's own names. None stands for one that it writes in another way."""
    return {own: value for name, value in sampling.items() if (own := names.get(name, name))}


def description(tool: Tool) -> str:
    """For an API that has no place for a tool's extra fields."""
    extras = (f" Its {name}: {json.dumps(value)}" for name, value in tool.extra.items())
    return tool.description + "".join(extras)


def split_system(messages: Sequence[Message]) -> tuple[str, list[Message]]:
    """The opening system text, and a conversation that begins and ends on the user's side."""
    start = next((n for n, one in enumerate(messages) if one.role != "system"), len(messages))
    rest, filler = list(messages[start:]), Message("user", PLACEHOLDER)
    if not rest or rest[0].role == "assistant":
        rest.insert(0, filler)
    if rest[-1].role == "assistant":
        rest.append(filler)
    return "\n\n".join(one.content for one in messages[:start]).strip(), rest


def turns(sides: Iterator[tuple[str, list[Json]]], field: str) -> list[Json]:
    """Neighbours on one side become one turn. So all results of a turn's calls stay together."""
    joined: list[Json] = []
    for role, pieces in sides:
        if joined and joined[-1]["role"] == role:
            joined[-1][field] += pieces
        else:
            joined.append({"role": role, field: list(pieces)})
    return joined


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if type(found) is str else ""


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if type(found) is list else []


def objects_at(value: Any, *path: str | int) -> list[Json]:
    return [item for item in list_at(value, *path) if type(item) is dict]


def tokens_at(value: Any, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and 0 <= found < 2**40 else None


def argument_text(arguments: Any) -> str:
    if arguments is None:
        return ""
    return arguments if type(arguments) is str else json.dumps(arguments, ensure_ascii=False)


def argument_object(text: str) -> Json | None:
    """The arguments, if a server that parses the history would take them."""
    try:
        return msgspec.json.decode(text, type=dict)
    except (ValueError, RecursionError):
        return None


def echoed_arguments(text: str) -> str:
    """vLLM and Ollama parse earlier calls, and one bad call would make them refuse the history."""
    return "{}" if argument_object(text) is None else text
