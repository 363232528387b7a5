"""What the coordinator and a worker tell each other. Episodes and requests go by number."""

from typing import Any

from msgspec import Struct

from callgauge.core.chat import Mode, Reply, Request, Role
from callgauge.core.episode import Episode, Key
from callgauge.core.errors import RequestError
from callgauge.core.journal import Slot

POLL_SECONDS = 1.0
"""How long a worker with nothing to tell keeps the coordinator waiting."""
SILENCE_SECONDS = 120.0
"""After so long without a word, each side takes the other for lost."""


class Play(Struct, frozen=True):
    episode: int
    key: Key
    task_hash: str
    mode: Mode
    is_scored: bool
    inherited: Any
    roles: tuple[Role, ...]
    past: dict[Slot, bytes]


class Answer(Struct, frozen=True):
    request: int
    outcome: Reply | RequestError


class Cancel(Struct, frozen=True):
    episode: int


class Ask(Struct, frozen=True):
    episode: int
    number: int
    role: Role
    request: Request


class Keep(Struct, frozen=True):
    episode: int
    slot: Slot
    value: bytes


class Done(Struct, frozen=True):
    episode: int
    result: Episode


Command = Play | Answer | Cancel
Event = Ask | Keep | Done
