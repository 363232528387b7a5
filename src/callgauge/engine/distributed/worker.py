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
from callgauge.engine.distributed.messages import Ask, Cancel, Command, Done, Event, Keep, Play
from callgauge.engine.loop import Job

T = TypeVar("T")

SuiteList = Sequence[tuple[Suite[Any], Mode, dict[str, str]]]
"""Each suite of a run, with a mode, and the fingerprint that the coordinator finds."""

_sessions: dict[str, "Session"] = {}


class Session:
    """One run's episodes, in an event loop of their own, so that their services end with it."""

    def __init__(self, name: str, suite_list: SuiteList) -> None:
        self._name = name
        self._suites = {suite.name: suite for suite, _, _ in suite_list}
        self._tasks = {(s.name, mode): _ready(s, mode, found) for s, mode, found in suite_list}
        self._events: list[Event] = []
        self._has_events, self._is_over = asyncio.Event(), asyncio.Event()
        self._episodes: dict[int, asyncio.Task[None]] = {}
        self._asked: dict[int, asyncio.Future[Reply | RequestError]] = {}
        self._numbers = itertools.count()
        self._heard = time.monotonic()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._thread.start()

    def call(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        self._heard = time.monotonic()
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_over())
        _sessions.pop(self._name, None)

    async def _until_over(self) -> None:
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

    async def execute(self, commands: Iterable[Command]) -> None:
        for command in commands:
            if isinstance(command, Play):
                self._episodes[command.episode] = episode = asyncio.create_task(self._play(command))
                episode.add_done_callback(partial(self._episodes.pop, command.episode))
            elif isinstance(command, Cancel):
                if (
                    command.episode in self._episodes
                ):  # After it has kept a reply that came with this.
                    self._loop.call_soon(self._episodes[command.episode].cancel)
            elif not (asked := self._asked.pop(command.request)).done():
                asked.set_result(command.outcome)

    async def report(self) -> list[Event]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_events.wait(), messages.POLL_SECONDS)
        self._has_events.clear()
        events, self._events = self._events, []
        return events

    async def stop(self) -> list[Event]:
        """Gives the last entries of the journals."""
        await asyncio.sleep(0)  # The replies that have just come are kept first.
        await self._cancel_episodes()
        events, self._events = self._events, []
        self._has_events.set()
        return events

    async def close(self) -> None:
        self._loop.call_soon_threadsafe(self._is_over.set)
        await asyncio.to_thread(self._thread.join)

    async def ask(self, episode: int, role: Role, request: Request) -> Reply:
        number = next(self._numbers)
        self._asked[number] = self._loop.create_future()
        self._emit(Ask(episode, number, role, request))
        if isinstance(outcome := await self._asked[number], RequestError):
            raise outcome
        return outcome

    def _emit(self, event: Event) -> None:
        self._events.append(event)
        self._has_events.set()

    async def _play(self, command: Play) -> None:
        suite, name, trial = command.key
        task = self._tasks[suite, command.mode].get(name) or Task(name, None, "", name)
        job = Job(
            self._suites[suite], task, trial, command.mode, command.is_scored, command.inherited
        )
        if task.hash == command.task_hash:
            models = {role: _RemoteModel(self, command.episode, role) for role in command.roles}
            journal = Journal(
                command.past, lambda *entry: self._emit(Keep(command.episode, *entry))
            )
            result = await loop.play(job, models, journal)
        else:
            reason = f"A worker's copy of the task {name} differs from the coordinator's."
            result = loop.unplayed(job, Fault("environment", reason, fatal=True))
        self._emit(Done(command.episode, result))


class _RemoteModel:
    def __init__(self, session: Session, episode: int, role: Role) -> None:
        self._session, self._episode, self._role = session, episode, role

    async def complete(self, request: Request) -> Reply:
        return await self._session.ask(self._episode, self._role, request)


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


async def open_session(name: str, version: str, suite_list: bytes) -> str | None:
    """Gives the reason, if this worker cannot take part."""
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)
    if version != VERSION:
        return f"It has callgauge {VERSION}, and this machine has {version}."
    try:
        _sessions[name] = await asyncio.to_thread(lambda: Session(name, pickle.loads(suite_list)))
    except CallgaugeError as error:
        return str(error)
    return None


async def deliver(name: str, commands: bytes) -> None:
    await _sessions[name].call(_sessions[name].execute(pickle.loads(commands)))


async def collect(name: str) -> bytes:
    return pickle.dumps(await _sessions[name].call(_sessions[name].report()))


async def close_session(name: str) -> bytes:
    session = _sessions[name]
    events = await session.call(session.stop())
    await session.close()
    return pickle.dumps(events)
