"""One sandbox, as the host sees it."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from callgauge.core.errors import CallgaugeError, RequestError
from callgauge.core.services import service
from callgauge.sandbox.shell.backend import Backend, Limits
from callgauge.system.child import Child, Died, last_error

_PROGRAM = ("/usr/bin/python3", "-ISc", "exec(bytes.fromhex(input()[1:-1]))")
"""The supervisor's code comes in as a JSON string, so that no file or process list shows it."""
_PATIENCE = 60
"""How many seconds a busy machine may add, before the sandbox itself counts as stuck."""


class Broken(CallgaugeError):
    """What ran in the sandbox has made it unusable. Other errors are not its occupant's fault."""


class Outcome(Struct, frozen=True):
    output: bytes
    status: int | None
    """None if it ran out of time, and was interrupted."""


class _Answer(Struct, frozen=True):
    output: str = ""
    status: int = 0
    is_late: bool = False
    trouble: str = ""


class Sandbox:
    def __init__(self, backend: Backend, child: Child, limits: Limits) -> None:
        self._backend, self._child, self._limits = backend, child, limits

    async def run(
        self, command: Sequence[str], with_errors: bool = False, seconds: float | None = None
    ) -> Outcome:
        """A process of its own, as root in /root, with no input."""
        return await self._ask({"command": command, "with_errors": with_errors}, seconds)

    async def type(self, script: str) -> Outcome:
        """In the one login shell, on a terminal. The status is 0 unless time ran out."""
        return await self._ask({"script": script}, None)

    async def _ask(self, request: dict[str, Any], seconds: float | None) -> Outcome:
        seconds = seconds or self._limits.seconds
        request |= {"seconds": seconds, "output": self._limits.output}
        try:
            async with await service(_turns):
                answer = msgspec.convert(await self.exchange(request, seconds), _Answer)
            output = bytes.fromhex(answer.output)
        except ValueError:
            raise Broken("the sandbox's supervisor was tampered with") from None
        if answer.trouble:
            raise Broken(answer.trouble)
        return Outcome(output, None if answer.is_late else answer.status)

    async def exchange(self, message: object, seconds: float = 0) -> Any:
        self._child.send(message)
        try:
            return await self._child.receive(seconds + _PATIENCE)
        except TimeoutError:
            raise RequestError("The sandbox does not answer. Is the machine overloaded?") from None
        except Died as death:
            if limit := self._backend.breach(death.status):
                raise Broken(f"the sandbox went over its limit on {limit}") from None
            why = last_error(self._child.log, "(?i)error") or f"status {death.status}"
            raise RequestError(f"The sandbox ({self._backend.name}) has stopped: {why}") from None


@asynccontextmanager
async def open_sandbox(backend: Backend, limits: Limits) -> AsyncIterator[Sandbox]:
    """A fresh one, from a built image. When this is left, none of its processes is."""
    async with (
        backend.command(_PROGRAM, limits) as command,
        await Child.start(*command, cleans_up=True, limit=2 * limits.output + 1024) as child,
    ):
        sandbox = Sandbox(backend, child, limits)
        await sandbox.exchange(_supervisor())
        yield sandbox


def _turns() -> nullcontext[asyncio.Semaphore]:
    """Few commands run at once, so that none runs out of time because the others have the CPU."""
    return nullcontext(asyncio.Semaphore(2 * (os.cpu_count() or 1)))


@functools.cache
def _supervisor() -> str:
    return Path(__file__).with_name("supervisor.py").read_bytes().hex()
