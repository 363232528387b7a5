"""Letting requests through to one endpoint, as many at once as it takes."""

import asyncio
import math
import time
from collections import deque

from callgauge.core.chat import Model, Reply, Request
from callgauge.models.retrying import backoff
from callgauge.models.transient import TransientError
from callgauge.models.window import Window


class Paced:
    """Lets requests through to a model, in order, as its window allows."""

    def __init__(self, model: Model, concurrency: int | None, timeout: float = math.inf) -> None:
        self._model = model
        self.window = Window(concurrency, timeout)
        self._holds = 0
        self._in_flight = 0
        self._queue: deque[asyncio.Future[int]] = deque()
        self._held_until = 0.0
        self._idle = asyncio.Event()

    async def complete(self, request: Request, model: Model | None = None) -> Reply:
        """`model` is one of many that share this window, as an agent's episodes do."""
        level = await self._enter()
        try:
            reply = await (model or self._model).complete(request)
        except TransientError as error:
            if error.pushback:
                self._back_off(error)
            raise
        else:
            self._holds = 0
            if "server_full" in reply.notes:
                self.window.refused()
            else:
                self.window.answered(reply.usage.seconds, level, was_full=bool(self._queue))
            return reply
        finally:
            self._leave()

    def close(self) -> None:
        """Let nothing more through. Requests that are waiting wait until they are cancelled."""
        self._held_until = math.inf

    async def drain(self) -> None:
        """Wait for the replies that are being paid for."""
        if self._in_flight:
            self._idle.clear()
            await self._idle.wait()

    def _back_off(self, error: TransientError) -> None:
        # With nothing left to cut, the wait holds for every request and not only the refused one.
        # They then take turns at asking, so that none uses up its retries while a quota is dry.
        wait = error.wait or (backoff(self._holds) if error.cause == "busy" else 0)
        if wait and self.window.size == 1:
            self._holds += 1
            self._held_until = max(self._held_until, time.monotonic() + wait)
            asyncio.get_running_loop().call_later(wait + 0.02, self._admit)
        self.window.refused(is_busy=error.cause == "busy")

    def _has_room(self) -> bool:
        return self._in_flight < self.window.size and time.monotonic() >= self._held_until

    async def _enter(self) -> int:
        """How many requests are in flight with this one."""
        if not self._queue and self._has_room():
            self._in_flight += 1
            return self._in_flight
        turn: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        try:
            level = await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # The place was given just before the cancellation came.
                self._leave()
            raise
        if self._held_until == math.inf:  # Closed since the place was given.
            self._leave()
            return await self._enter()
        return level

    def _leave(self) -> None:
        self._in_flight -= 1
        # In the next round, so that this reply is stored before another request is paid for.
        asyncio.get_running_loop().call_soon(self._admit)
        if not self._in_flight:
            self._idle.set()

    def _admit(self) -> None:
        while self._queue and self._has_room():
            if not (turn := self._queue.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(self._in_flight)
