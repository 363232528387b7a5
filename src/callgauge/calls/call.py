"""A call that has been read, and the limits on reading one."""

from typing import Any

from msgspec import Struct

MAX_CHARACTERS = 256_000
MAX_DEPTH = 100


class Call(Struct, frozen=True):
    name: str
    arguments: dict[Any, Any]
    """Values by parameter name. The key None stands for an argument that has no name."""


class Unreadable(ValueError):
    """The text is not a call in the expected syntax. The message says why."""


class TooLarge(Unreadable):
    """The text is beyond our limits, so whether it holds a call is not known."""


def check_length(length: int, limit: int = MAX_CHARACTERS) -> None:
    if length > limit:
        raise TooLarge(f"it has {length:,} characters, and the limit is {limit:,}")


def too_deep() -> TooLarge:
    return TooLarge(f"it is nested more than {MAX_DEPTH} levels deep")


def unquoted(text: str) -> str:
    """The text without one pair of matching outer quotes, if it has them."""
    return text[1:-1] if text.startswith(("'", '"')) and text.endswith(text[0]) else text
