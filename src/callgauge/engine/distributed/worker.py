"""The worker's side. Dask calls the functions at the end of this file in its own event loop."""

import asyncio
import itertools
import logging
import pickle
import threading
import time
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from callgauge.core.chat import Mode, Reply, Request, Role
from callgauge.core.episode import Fault
from callgauge.core.errors import CallgaugeError, InputError, RequestError
from callgauge.core.journal import Journal
from callgauge.core.suite import Suite, Task
from callgauge.core.version import VERSION
from callgauge.engine import loop
from callgauge.engine.distributed import messages
from callgauge.engine.distributed.messages import Ask, Cancel, Done, Keep, News, Order, Play
from callgauge.engine.loop import Job

T = TypeVar("T")

Programme = Sequence[tuple[Suite[Any], Mode, dict[str, str]]]
"""Each suite of a run, with a mode, and the fingerprint that the coordinator finds."""

_stages: dict[str, "Stage"] = {}


class Stage:
    """One run's episodes, in an event loop of their own, so that their services end with it."""

    def __init__(self, name: str, programme: Programme) -> None:
        self._name = name
        self._suites = {suite.name: suite for suite, _, _ in programme}
        self._tasks = {(s.name, mode): _ready(s, mode, found) for s, mode, found in programme}
        self._news: list[News] = []
        self._has_news, self._is_over = asyncio.Event(), asyncio.Event()
        self._episodes: dict[int, asyncio.Task[None]] = {}
        self._asked: dict[int, asyncio.Future[Reply | RequestError]] = {}
        self._numbers = itertools.count()
        self._heard = time.monotonic()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._live, daemon=True)
        self._thread.start()

    def call(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        self._heard = time.monotonic()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _live(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stay())
        _stages.pop(self._name, None)

    async def _stay(self) -> None:
        """A coordinator that was killed says no goodbye."""
        while time.monotonic() - self._heard < messages.SILENCE_SECONDS:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_over.wait(), messages.POLL_SECONDS)
                break
        await self._cancel_episodes()

    async def _cancel_episodes(self) -> None:
        """Before the services close, which they may need to tear down."""
        for episode in self._episodes.values():
            if not episode.cancelling():  # Or else its teardown would be cut short.
                episode.cancel()
        await asyncio.gather(*self._episodes.values(), return_exceptions=True)

    async def obey(self, orders: Iterable[Order]) -> None:
        for order in orders:
            if isinstance(order, Play):
                self._episodes[order.episode] = episode = asyncio.create_task(self._play(order))
                episode.add_done_callback(partial(self._episodes.pop, order.episode))
            elif isinstance(order, Cancel):
                if (
                    order.episode in self._episodes
                ):  # After it has kept a reply that came with this.
                    self._loop.call_soon(self._episodes[order.episode].cancel)
            elif not (asked := self._asked.pop(order.request)).done():
                asked.set_result(order.outcome)

    async def report(self) -> list[News]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_news.wait(), messages.POLL_SECONDS)
        self._has_news.clear()
        news, self._news = self._news, []
        return news

    async def stop(self) -> list[News]:
        """Gives the last entries of the journals."""
        await asyncio.sleep(0)  # The replies that have just come are kept first.
        await self._cancel_episodes()
        news, self._news = self._news, []
        self._has_news.set()
        return news

    async def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_over.set)
        await asyncio.to_thread(self._thread.join)

    async def ask(self, episode: int, role: Role, request: Request) -> Reply:
        number = next(self._numbers)
        self._asked[number] = self._loop.create_future()
        self._tell(Ask(episode, number, role, request))
        if isinstance(outcome := await self._asked[number], RequestError):
            raise outcome
        return outcome

    def _tell(self, news: News) -> None:
        self._news.append(news)
        self._has_news.set()

    async def _play(self, order: Play) -> None:
        suite, name, trial = order.key
        task = self._tasks[suite, order.mode].get(name) or Task(name, None, "", name)
        job = Job(self._suites[suite], task, trial, order.mode, order.is_scored, order.inherited)
        if task.hash == order.task_hash:
            models = {role: _Distant(self, order.episode, role) for role in order.roles}
            journal = Journal(order.past, lambda *entry: self._tell(Keep(order.episode, *entry)))
            result = await loop.play(job, models, journal)
        else:
            reason = f"A worker's copy of the task {name} differs from the coordinator's."
            result = loop.unplayed(job, Fault("environment", reason, fatal=True))
        self._tell(Done(order.episode, result))


class _Distant:
    def __init__(self, stage: Stage, episode: int, role: Role) -> None:
        self._stage, self._episode, self._role = stage, episode, role

    async def complete(self, request: Request) -> Reply:
        return await self._stage.ask(self._episode, self._role, request)


def _ready(suite: Suite[Any], mode: Mode, expected: Mapping[str, str]) -> dict[str, Task[Any]]:
    """The tasks and their prerequisites. One run is one measurement, on however many machines."""
    if need := suite.lacks():
        raise InputError(f"{suite.name} cannot run. {need}")
    found = suite.fingerprint()
    for name in sorted(found.keys() | expected.keys()):
        if found.get(name) != expected.get(name):
            raise InputError(
                f"The {name} of {suite.name} is {found.get(name)} there, and {expected.get(name)} "
                "here. Give all machines the same programs, data and settings."
            )
    suite.prepare()
    tasks: dict[str, Task[Any]] = {}
    for last in suite.tasks(mode):
        task: Task[Any] | None = last
        while task and task.id not in tasks:
            tasks[task.id], task = task, task.after
    return tasks


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return "out-of-band" not in str(record.msg)  # Dask would log each of the calls below.


async def open_stage(name: str, version: str, programme: bytes) -> str | None:
    """Gives the reason, if this worker cannot take part."""
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    if version != VERSION:
        return f"It has callgauge {VERSION}, and this machine has {version}."
    try:
        _stages[name] = await asyncio.to_thread(lambda: Stage(name, pickle.loads(programme)))
    except CallgaugeError as error:
        return str(error)
    return None


async def deliver(name: str, orders: bytes) -> None:
    await _stages[name].call(_stages[name].obey(pickle.loads(orders)))


async def collect(name: str) -> bytes:
    return pickle.dumps(await _stages[name].call(_stages[name].report()))


async def close_stage(name: str) -> bytes:
    stage = _stages[name]
    news = await stage.call(stage.stop())
    await stage.close()
    return pickle.dumps(news)
