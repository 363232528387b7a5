"""Talking to the worker: one process for the run, and a fork of it for each game."""

import asyncio
import json
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from subprocess import DEVNULL

import msgspec
from msgspec import Struct

from callgauge.core.errors import CallgaugeError, InputError
from callgauge.core.extras import how_to_install
from callgauge.core.services import service
from callgauge.system.child import Child, last_error

_DIED = "ALFWorld's process died. The machine may be short of memory."


class Scene(Struct, frozen=True):
    text: str
    commands: list[str]
    """Those that are admissible now."""
    is_won: bool


Play = Callable[[str], Awaitable[Scene]]


@asynccontextmanager
async def new_game() -> AsyncIterator[Play]:
    """A function to be called with the path of a game, and then with each command."""
    control = await service(_worker)
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            socket.send_fds(control, [b"."], [theirs.fileno()])
        except ConnectionError as error:
            ours.close()
            raise CallgaugeError(_DIED) from error
    reader, writer = await asyncio.open_unix_connection(sock=ours)

    async def play(text: str) -> Scene:
        try:
            writer.write(json.dumps(text).encode() + b"\n")
            line = await reader.readuntil()
        except (ConnectionError, EOFError) as error:
            raise CallgaugeError(_DIED) from error
        answer: Scene | str = msgspec.json.decode(line, type=Scene | str)
        if isinstance(answer, str):
            raise CallgaugeError(f"TextWorld raised {answer}.")
        return answer

    try:
        yield play
    finally:
        writer.close()


@asynccontextmanager
async def _worker() -> AsyncIterator[socket.socket]:
    control, theirs = socket.socketpair()
    settings = {
        "PYTHONHASHSEED": "0",  # So that a resumed episode meets the same game.
        "OPENBLAS_NUM_THREADS": "1",  # A process that forks should have no threads.
        "ALFWORLD_DATA": tempfile.gettempdir(),  # Unused, but created if it does not exist.
    }
    command = (sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno()))
    with theirs:
        child = await Child.start(
            *command, grace=5, stdout=DEVNULL, env=os.environ | settings, pass_fds=[theirs.fileno()]
        )
    async with child:
        with control:  # Closing it ends the worker and its games.
            control.setblocking(False)
            if not await asyncio.get_running_loop().sock_recv(control, 1):
                cause = last_error(child.log) or "it stopped without a message"
                raise InputError(f"ALFWorld does not start: {cause}. {how_to_install('alfworld')}")
            yield control
