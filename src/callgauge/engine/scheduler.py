"""Playing many episodes at once, with a bound on how many are open."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Traffic(Protocol):
    """The models, as the scheduler sees them."""

    def width(self) -> int:
        """How many episodes it takes to keep them busy just now."""
        ...

    def close(self) -> None:
        """Send nothing more."""
        ...

    async def drain(self) -> None:
        """Wait for the replies that are under way."""
        ...


class Stop:
    """A request to end a run early. Whoever holds it is a stop rule."""

    def __init__(self) -> None:
        self.reason = ""
        self.grace = 0.0
        self.requested = asyncio.Event()
        self.at_once: Callable[[], None] = lambda: None
        """Called by `request`, before any other task can take a step."""

    def request(self, reason: str, grace: float) -> None:
        """`grace` is how many seconds the replies that are being paid for may still take."""
        if not self.reason:
            self.reason, self.grace = reason, grace
            self.at_once()
            self.requested.set()


async def schedule(
    jobs: Iterable[T], play: Callable[[T], Awaitable[None]], traffic: Traffic, stop: Stop
) -> None:
    """Play the jobs, starting them in order, until none is left or a stop is requested."""
    stop.at_once = traffic.close
    work = asyncio.create_task(keep_open(jobs, play, traffic.width, stop))
    stopped = asyncio.create_task(stop.requested.wait())
    try:
        await asyncio.wait((work, stopped), return_when=asyncio.FIRST_COMPLETED)
        if not work.done():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(traffic.drain(), stop.grace)
    finally:
        stopped.cancel()
        work.cancel()
        await asyncio.wait([work])  # Environments are torn down before anything else closes.
    if not work.cancelled():
        work.result()


async def keep_open(
    jobs: Iterable[T],
    play: Callable[[T], Awaitable[None]],
    width: Callable[[], int],
    stop: Stop | None = None,
) -> None:
    """Each job is a task of its own, so Ctrl-C gets its turn even if no job ever waits."""
    running = 0
    one_ended = asyncio.Event()

    async def play_one(job: T) -> None:
        nonlocal running
        await play(job)
        running -= 1
        one_ended.set()

    async with asyncio.TaskGroup() as group:
        for job in jobs:
            while running >= width():
                one_ended.clear()
                await one_ended.wait()
            if stop and stop.reason:
                break
            running += 1
            group.create_task(play_one(job))
