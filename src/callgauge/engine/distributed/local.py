"""A cluster on this machine's loopback. Run as a program, this is one of its workers.

Dask's own `LocalCluster` imports the user's script again in each worker, and its workers get the
terminal's Ctrl-C before the replies in flight are stored.
"""

import asyncio
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from distributed import Scheduler, Worker

from callgauge.core.errors import InputError
from callgauge.system.child import Child

_LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


@asynccontextmanager
async def local_cluster(size: int) -> AsyncIterator[str]:
    """Gives the scheduler's address, once all of its workers are there."""
    async with Scheduler(port=0, **_LOOPBACK) as scheduler, AsyncExitStack() as stack:
        address = scheduler.address
        workers = [await stack.enter_async_context(await _start(address)) for _ in range(size)]
        while len(scheduler.workers) < size:
            if not all(worker.is_alive for worker in workers):
                raise InputError("A local worker does not start. CALLGAUGE_DEBUG=1 shows why.")
            await asyncio.sleep(0.02)
        restarters = [asyncio.create_task(_replace(one, address)) for one in workers]
        try:
            yield address
        finally:
            for restarter in restarters:
                restarter.cancel()
            await asyncio.wait(restarters)


async def _replace(worker: Child, scheduler: str) -> None:
    async with worker:
        await worker.wait()
    while True:
        async with await _start(scheduler) as successor:
            await successor.wait()
        await asyncio.sleep(1)


async def _start(scheduler: str) -> Child:
    # The same modules must be found there, third-party benchmarks among them.
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = (sys.executable, "-P", "-m", __name__, scheduler)
    return await Child.start(*command, grace=5, stdout=None, stderr=None, env=settings)


async def _work(scheduler: str) -> None:
    if not os.environ.get("CALLGAUGE_DEBUG"):
        logging.disable(logging.CRITICAL)
    folder = tempfile.mkdtemp(prefix="callgauge-worker-")
    try:
        await Worker(scheduler, nthreads=1, memory_limit=0, local_directory=folder, **_LOOPBACK)
        shutil.rmtree(folder)  # Nothing is ever spilled there, and so a kill leaves nothing.
        await asyncio.to_thread(sys.stdin.read)  # It ends when the run does, however that ends.
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_work(sys.argv[1]))
