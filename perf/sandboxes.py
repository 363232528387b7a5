"""How long a shell sandbox takes to start, and a database episode to play.

Each is timed alone, one after the other. The database episode is a gold one: its database and user
are made, the table is filled, the statement runs, the table is hashed, and all is dropped.
"""

import asyncio
import os
import statistics
import time

from rig import SHARED, report

from callgauge.benchmarks import find_suite
from callgauge.benchmarks.agentbench.shell.image import IMAGE
from callgauge.core.journal import Journal
from callgauge.engine import loop
from callgauge.runs.models import baseline
from callgauge.sandbox.shell import Limits, find_backend, open_sandbox


async def sandbox_starts() -> list[float]:
    backend = find_backend(IMAGE)
    backend.build()
    times = []
    for _ in range(50):
        started = time.monotonic()
        async with open_sandbox(backend, Limits()) as sandbox:
            assert (await sandbox.type("echo ready")).output == b"ready\r\n"
            times.append(time.monotonic() - started)
    print(f"{backend.name}, until the shell has answered: {spread(times)}")
    return times


async def database_episodes() -> list[float]:
    suite, times = find_suite("agentbench/db"), []
    for task in suite.tasks("fc"):
        job, started = loop.Job(suite, task, 0, "fc"), time.monotonic()
        episode = await loop.play(
            job, {"agent": baseline("baseline/gold", "agent", job)}, Journal()
        )
        assert episode.verdict, episode.fault
        times.append(time.monotonic() - started)
    print(f"{suite.fingerprint()['database']}: {spread(times[1:])}")
    print(f"The first episode, with the server's start: {times[0]:.1f} s")
    return times[1:]


def spread(times: list[float]) -> str:
    slow = statistics.quantiles(times, n=20)[-1]
    return f"median {statistics.median(times):.3f} s, 95th percentile {slow:.3f} s"


if __name__ == "__main__":
    os.environ.setdefault("CALLGAUGE_MIRROR", str(SHARED / "datasets"))
    shell = statistics.median(asyncio.run(sandbox_starts()))
    database = statistics.median(asyncio.run(database_episodes()))
    report(
        ("a sandbox starts in under 0.3 s", shell < 0.3),
        ("a database episode takes under 0.15 s", database < 0.15),
    )
