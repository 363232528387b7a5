"""Playing a known list of jobs to its end, for the commands that store no attempt of their own."""

import os
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from callgauge.engine.scheduler import keep_open

T = TypeVar("T")
Result = TypeVar("Result")

WIDTH = max(os.cpu_count() or 1, 4)
"""Scripted models never wait, but some environments do, for a sandbox or a server."""


async def play_all(
    jobs: Iterable[T], play: Callable[[T], Awaitable[Result]], width: int = WIDTH
) -> list[Result]:
    """The results in the jobs' order. The first exception ends them all."""
    results: dict[int, Result] = {}

    async def play_one(numbered: tuple[int, T]) -> None:
        results[numbered[0]] = await play(numbered[1])

    try:
        await keep_open(enumerate(jobs), play_one, lambda: width)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[number] for number in range(len(results))]
