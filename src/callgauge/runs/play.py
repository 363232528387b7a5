"""Playing some runs side by side, to their end or to Ctrl-C."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack

from callgauge.runs.arguments import ResumeOptions
from callgauge.runs.results import Run
from callgauge.runs.runner import Runner
from callgauge.runs.workers import check_address, open_workers
from callgauge.system.sync import drive

INTERRUPT_GRACE_SECONDS = 3.0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised again once the runs are safely stored."""

    def __init__(self, runs: list[Run]) -> None:
        super().__init__(f"Stored, and resumable: {', '.join(run.name for run in runs)}.")
        self.runs = runs


def play_runs(runners: Sequence[Runner], options: ResumeOptions) -> list[Run]:
    if (address := options.get("cluster")) is not None:
        check_address(address)  # Now, since preparing a suite may take minutes.
    is_interrupted = _drive(runners, options)
    runs = [runner.result() for runner in runners]
    if is_interrupted:
        raise Interrupted(runs)
    return runs


async def _play(runners: Sequence[Runner], address: str | None) -> None:
    async with AsyncExitStack() as stack:
        # All models are opened first, so that one's missing key costs nothing at the others.
        opened = [await stack.enter_async_context(runner.open()) for runner in runners]
        plans = [runner.plan for runner in runners]
        cluster = await stack.enter_async_context(open_workers(address, plans)) if plans else None
        for runner in runners:
            runner.begin()
        async with asyncio.TaskGroup() as group:
            for runner, run_models in zip(runners, opened, strict=True):
                group.create_task(runner.play(run_models, cluster))


def _drive(all_runners: Sequence[Runner], options: ResumeOptions) -> bool:
    """Play to the end. True if Ctrl-C cut that short."""
    runners = [runner for runner in all_runners if not runner.is_done]
    progress = options.get("progress")
    for runner in runners:
        runner.prepare()

    def tick() -> None:
        for runner in runners:
            if progress and runner.tally:
                progress(runner.tally.progress())

    def wind_down() -> bool:
        is_playing = any(runner.tally and not runner.stop.reason for runner in runners)
        for runner in runners:
            runner.stop.request("Interrupted.", INTERRUPT_GRACE_SECONDS)
        return is_playing

    try:
        drive(_play(runners, options.get("cluster")), tick, wind_down)
    except KeyboardInterrupt:
        if not all(runner.tally for runner in runners):
            raise
        return True
    tick()
    return False
