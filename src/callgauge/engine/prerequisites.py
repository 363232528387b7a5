"""Tasks that build on unscored episodes, such as questions about an earlier conversation."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from callgauge.core.episode import Episode, Key
from callgauge.engine import loop
from callgauge.engine.loop import Job


class Prerequisites:
    """Plays each prerequisite once a trial, however many tasks come after it."""

    def __init__(self, play: Callable[[Job], Awaitable[Episode]]) -> None:
        self._play = play
        self._locks: dict[Key, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.played: dict[Key, Episode] = {}
        """In the order in which they ended."""

    async def play(self, job: Job) -> Episode:
        if not job.task.after:
            return await self._play(job)
        before = await self._once(replace(job, task=job.task.after, is_scored=False))
        if before.fault:
            return loop.unplayed(job, before.fault)
        return await self._play(replace(job, inherited=before.transcript.legacy))

    async def _once(self, job: Job) -> Episode:
        async with self._locks[job.key]:
            if job.key not in self.played:
                self.played[job.key] = await self.play(job)
            return self.played[job.key]


def in_playing_order(jobs: list[Job]) -> list[Job]:
    """One task of each chain goes first, to set it off. The rest would only wait, so go last."""
    starters: dict[tuple[str, str], Job] = {}
    free, waiting = [], []
    for job in jobs:
        if not job.task.after:
            free.append(job)
        elif starters.setdefault((job.suite.name, job.task.after.id), job) is not job:
            waiting.append(job)
    return [*starters.values(), *free, *waiting]
