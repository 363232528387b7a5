"""Starting, reusing and ending the workers."""

import asyncio
import logging
import os
import re
import signal
import sys
from contextlib import suppress
from subprocess import PIPE

import msgspec

from callgauge.core import jsontext
from callgauge.core.errors import InputError, RequestError
from callgauge.core.jsontext import Json
from callgauge.core.text import shorten
from callgauge.models.access import Redactor

log = logging.getLogger(__name__)

GRACE_SECONDS = 2.0
"""For an agent to unwind when it is called off, and for a worker to exit."""
LOAD_SECONDS = 120.0
_MAX_LINE = 2**26
_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")


class Worker:
    """Whatever the function does wrong is a `RequestError`, so it never passes for an answer."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._in, self._out = process, process.stdin, process.stdout
        self._is_killed = False
        self.is_busy = True
        """Whether it has yet to finish loading, or its last request."""

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None and not self._in.is_closing()

    def send(self, event: Json) -> None:
        self.is_busy |= "request" in event
        if self.is_alive:
            self._in.write(msgspec.json.encode(event) + b"\n")

    async def receive(self, seconds: float) -> Json:
        try:
            async with asyncio.timeout(seconds):
                if not (line := await self._out.readline()).endswith(b"\n"):
                    raise RequestError(
                        f"The agent's process {_how_it_ended(await self._process.wait())}."
                    )
            event: Json = jsontext.decode(line)
        except TimeoutError:
            self.kill()
            raise RequestError(
                f"The agent gave no reply in {seconds:g} s, and was ended. --timeout sets that."
            ) from None
        except (ValueError, RecursionError):
            self.kill()
            raise RequestError("The agent's reply is too large or too deeply nested.") from None
        self.is_busy = "calls" in event
        return event

    async def cancel(self) -> None:
        """An agent that goes on regardless may be spending money, so it is ended."""
        self.send({"stop": True})
        with suppress(RequestError, TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                while self.is_busy:
                    await self.receive(GRACE_SECONDS)
        if self.is_busy:
            self.kill()

    def kill(self) -> None:
        """With the programs that it started."""
        if self._is_killed:  # By now its id may be another process's.
            return
        self._is_killed = True
        self._in.close()
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    async def close(self) -> None:
        self._in.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 0 if self.is_busy else GRACE_SECONDS)
        finally:
            self.kill()
        with suppress(TimeoutError):  # A program that left its group may hold the pipe open.
            await asyncio.wait_for(self._process.communicate(), GRACE_SECONDS)


def _how_it_ended(code: int) -> str:
    if code < 0:
        return f"died of signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"


def failure(event: Json) -> str:
    """The end of a sentence that begins "The agent". SDKs quote the keys that were refused."""
    redactor = Redactor(value for name, value in os.environ.items() if _SECRET.search(name))
    log.debug("%s", redactor.message(event.get("details", "")))
    said = " ".join(redactor.message(event["error"][:4000]).split())
    return f"{shorten(said, 400).removesuffix('.')}."


class Pool:
    """Starts workers as they are needed, up to `size`."""

    def __init__(self, function: str, size: int) -> None:
        self._function = function
        self._places = asyncio.Semaphore(size)
        self._all: set[Worker] = set()
        self._idle: list[Worker] = []
        self._recoveries: set[asyncio.Task[None]] = set()
        self.has_loop = False
        self.version = ""
        """The module's file and its checksum."""

    async def open(self) -> None:
        """Load the function once, so that a mistake in its name costs nothing."""
        try:
            self.give_back(await self.take())
        except RequestError as error:
            raise InputError(f"python/{self._function}: {error}") from None

    async def take(self) -> Worker:
        await self._places.acquire()
        try:
            while self._idle:
                if (worker := self._idle.pop()).is_alive:
                    return worker
                await self._retire(worker)
            return await self.start()
        except BaseException:
            self._places.release()
            raise

    def give_back(self, worker: Worker) -> None:
        if worker.is_alive and not worker.is_busy:
            self._idle.append(worker)
            self._places.release()
            return
        recovery = asyncio.create_task(self._recover(worker))
        self._recoveries.add(recovery)
        recovery.add_done_callback(self._recoveries.discard)

    async def close(self) -> None:
        try:
            await asyncio.gather(*self._recoveries)
        finally:
            await asyncio.gather(*(worker.close() for worker in self._all))

    async def _recover(self, worker: Worker) -> None:
        await worker.cancel()
        if worker.is_alive:
            self._idle.append(worker)
        else:
            await self._retire(worker)
        self._places.release()

    async def _retire(self, worker: Worker) -> None:
        await worker.close()
        self._all.discard(worker)

    async def start(self) -> Worker:
        """A new worker, for a caller who holds a place."""
        command = (sys.executable, "-P", "-m", f"{__package__}.worker", self._function)
        try:
            # In a session of its own, it does not get the terminal's Ctrl-C and can finish a reply.
            process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, limit=_MAX_LINE, start_new_session=True
            )
        except OSError as error:
            raise RequestError(f"Cannot start a process: {error}. Lower --concurrency.") from error
        self._all.add(worker := Worker(process))
        if "error" in (event := await worker.receive(LOAD_SECONDS)):
            await self._retire(worker)
            raise RequestError(f"The agent {failure(event)}")
        if self.version and self.version != event["version"]:
            await self._retire(worker)
            raise RequestError("The agent's file has changed during the run.")
        self.has_loop, self.version = event["shape"] == "loop", event["version"]
        return worker


async def version_of(function: str) -> str:
    """As a run would record it now. Only loading the function tells which file is its."""
    pool = Pool(function, 1)
    try:
        await pool.open()
    finally:
        await pool.close()
    return pool.version
