"""The coordinator's side of one worker."""

import asyncio
import itertools
import logging
import pickle
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import Struct

from callgauge.core.chat import Model, Reply, Role
from callgauge.core.episode import Episode
from callgauge.core.errors import RequestError
from callgauge.core.journal import Journal
from callgauge.core.text import brief
from callgauge.engine.distributed import messages, worker
from callgauge.engine.distributed.messages import Answer, Ask, Cancel, Command, Keep, Play
from callgauge.engine.loop import Job

log = logging.getLogger(__name__)

Call = Callable[..., Awaitable[Any]]
"""Runs a function of `worker.py` on the worker."""


class _Open(Struct, frozen=True):
    models: Mapping[Role, Model]
    journal: Journal
    result: asyncio.Future[Episode | None]
    requests: set[asyncio.Task[None]]


class Link:
    """One call always waits for the worker's events, and another sends it commands, in batches."""

    def __init__(self, address: str, call: Call) -> None:
        self.is_lost = False
        self._address, self._call = address, call
        self._open: dict[int, _Open] = {}
        self._numbers = itertools.count()
        self._commands: list[Command] = []
        self._has_commands = asyncio.Event()
        self._is_closing = False
        self._loops = [asyncio.create_task(self._guard(p)) for p in (self._send, self._receive)]

    @property
    def load(self) -> int:
        return len(self._open)

    async def play(
        self, job: Job, models: Mapping[Role, Model], journal: Journal
    ) -> Episode | None:
        """None if the worker is lost first."""
        number = next(self._numbers)
        result = asyncio.get_running_loop().create_future()
        episode = self._open[number] = _Open(models, journal, result, set())
        self._command(
            Play(
                episode=number,
                key=job.key,
                task_hash=job.task.hash,
                mode=job.mode,
                is_scored=job.is_scored,
                inherited=job.inherited,
                roles=tuple(models),
                past=dict(journal.past),
            )
        )
        try:
            return await episode.result
        finally:  # If cancelled it stays open, for the journal's entries that are under way.
            for request in episode.requests:
                request.cancel()
            if number in self._open:  # Another model's run may go on, and need its place.
                self._command(Cancel(number))

    async def close(self) -> None:
        """Hand over the replies that were paid for, and store what the worker makes of them."""
        self._is_closing = True
        self._has_commands.set()
        await asyncio.wait(self._loops)

    def lose(self, reason: str) -> None:
        if self.is_lost:
            return
        self.is_lost = True
        log.warning("Lost the worker %s (%s). Its episodes run again.", self._address, reason)
        for task in self._loops:
            task.cancel()
        while self._open:
            if not (result := self._open.popitem()[1].result).done():
                result.set_result(None)

    async def _guard(self, task: Callable[[], Awaitable[None]]) -> None:
        try:
            await task()
        except Exception as error:  # Dask raises many kinds, and the worker's own besides.
            log.debug("A call to a worker failed", exc_info=error)
            if not self._is_closing:
                self.lose(type(error).__name__)

    async def _timely(self, function: Callable[..., object], *arguments: object) -> Any:
        return await asyncio.wait_for(self._call(function, *arguments), messages.SILENCE_SECONDS)

    def _command(self, command: Command) -> None:
        self._commands.append(command)
        self._has_commands.set()

    async def _send(self) -> None:
        while self._commands or not self._is_closing:
            await self._has_commands.wait()
            self._has_commands.clear()
            commands, self._commands = self._commands, []
            if commands:
                await self._timely(worker.deliver, pickle.dumps(commands))
        self._take(await self._timely(worker.close_session))

    async def _receive(self) -> None:
        while not self._is_closing:
            self._take(await self._timely(worker.collect))

    def _take(self, batch: bytes) -> None:
        for event in pickle.loads(batch):
            if not (episode := self._open.get(event.episode)):
                continue
            if isinstance(event, Keep):
                episode.journal.store(event.slot, event.value)
            elif episode.result.done():
                continue
            elif isinstance(event, Ask):
                episode.requests.add(request := asyncio.create_task(self._answer(episode, event)))
                request.add_done_callback(episode.requests.discard)
            else:
                self._open.pop(event.episode).result.set_result(event.result)

    async def _answer(self, episode: _Open, ask: Ask) -> None:
        outcome: Reply | RequestError
        try:
            outcome = await episode.models[ask.role].complete(ask.request)
        except RequestError as error:
            outcome = error
        except Exception as error:
            outcome = RequestError(f"The model raised {brief(error)}.")
        self._command(Answer(ask.number, outcome))
