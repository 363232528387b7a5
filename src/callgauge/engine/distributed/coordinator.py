"""The workers of a scheduler, as they come and go."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from functools import partial
from typing import Any

import cloudpickle
import dask
from distributed import Client

from callgauge.core.chat import Mode, Model, Role
from callgauge.core.episode import Episode, Fault
from callgauge.core.errors import InputError
from callgauge.core.journal import Journal
from callgauge.core.suite import Suite
from callgauge.core.text import brief
from callgauge.core.version import VERSION
from callgauge.engine import loop
from callgauge.engine.distributed import worker
from callgauge.engine.distributed.link import Link
from callgauge.engine.distributed.local import local_cluster
from callgauge.engine.loop import Job

log = logging.getLogger(__name__)

WORKER_WAIT_SECONDS = 600.0
"""How long a run waits while it has no worker. A queue may take a while to grant one."""
CONNECT_SECONDS = 10
_POLL_WORKERS_SECONDS = 0.5


class Cluster:
    def __init__(self, client: Any, suites: Iterable[tuple[Suite[Any], Mode]]) -> None:
        self._client = client
        self._suite_list = cloudpickle.dumps([(s, mode, s.fingerprint()) for s, mode in suites])
        self._links: dict[str, Link] = {}
        self._connecting: dict[str, asyncio.Task[str | None]] = {}
        self._joined = asyncio.Event()
        self._is_cut_off = False

    @property
    def size(self) -> int:
        return sum(not link.is_lost for link in self._links.values())

    async def play(
        self, job: Job, models: Mapping[Role, Model], journal: Journal
    ) -> Episode | None:
        """Like `loop.play`, on the worker that has the least to do. None if that one is lost."""
        async with await loop.place(job.suite) if job.suite.max_open_is_total else nullcontext():
            return await self._hand_out(job, models, journal)

    async def _hand_out(
        self, job: Job, models: Mapping[Role, Model], journal: Journal
    ) -> Episode | None:
        if not await self._has_worker():
            reason = "The cluster has no worker left. Start some, or resume without --cluster."
            return loop.unplayed(job, Fault("environment", reason, fatal=True))
        link = min((one for one in self._links.values() if not one.is_lost), key=lambda k: k.load)
        return await link.play(job, models, journal)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """A worker that is there at the start must be able to play. A later one may be left out."""
        watch = None
        try:
            await self._poll_workers()
            for address, connecting in list(self._connecting.items()):
                if obstacle := await connecting:
                    raise InputError(f"The worker {address} cannot take part. {obstacle}")
            watch = asyncio.create_task(self._watch())
            if not self.size:
                log.info("Waiting for a worker to join the cluster")
            yield
        finally:
            for task in filter(None, (watch, *self._connecting.values())):
                task.cancel()
            await asyncio.gather(*(link.close() for link in self._links.values()))

    async def _has_worker(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(WORKER_WAIT_SECONDS):
                while not (self.size or self._is_cut_off):
                    self._joined.clear()
                    await self._joined.wait()
        return bool(self.size)

    async def _watch(self) -> None:
        try:
            while True:
                await asyncio.sleep(_POLL_WORKERS_SECONDS)
                await self._poll_workers(is_late=True)
        except Exception as error:
            log.debug("The scheduler does not answer", exc_info=error)
            for link in self._links.values():
                link.lose("the scheduler does not answer")
            self._is_cut_off = True
            self._joined.set()

    async def _poll_workers(self, is_late: bool = False) -> None:
        present = (await self._client.nthreads()).keys()
        # One that was lost but is still there gets another chance.
        lost = {address for address, link in self._links.items() if link.is_lost}
        for address in (self._connecting.keys() - present) | lost:
            self._connecting.pop(address).cancel()
            if link := self._links.pop(address, None):
                link.lose("it has left the cluster")
        for address in present - self._connecting.keys():
            self._connecting[address] = asyncio.create_task(self._connect_worker(address, is_late))

    async def _connect_worker(self, address: str, is_late: bool) -> str | None:
        call = partial(self._call, address, secrets.token_hex(8))
        try:
            obstacle = await call(worker.open_session, VERSION, self._suite_list)
        except Exception as error:
            obstacle = f"Is callgauge {VERSION} installed there? It gave {brief(error)}."
        if not obstacle:
            self._links[address] = Link(address, call)
            self._joined.set()
        elif is_late:
            log.warning("Leaving out the worker %s. %s", address, obstacle)
        return str(obstacle) if obstacle else None

    async def _call(
        self, address: str, name: str, function: Callable[..., object], *arguments: object
    ) -> Any:
        results = await self._client.run(function, name, *arguments, workers=[address])
        return results[address]


@asynccontextmanager
async def open_cluster(
    address: str, suites: Iterable[tuple[Suite[Any], Mode]]
) -> AsyncIterator[Cluster]:
    async with AsyncExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": CONNECT_SECONDS}))
        if not log.isEnabledFor(logging.DEBUG):  # What concerns the user is told in our own words.
            dask_log = logging.getLogger("distributed")
            stack.callback(dask_log.setLevel, dask_log.level)
            dask_log.setLevel(logging.CRITICAL + 1)
        if address.startswith("local:"):
            size = int(address.removeprefix("local:"))
            address = await stack.enter_async_context(local_cluster(size))
        cluster = Cluster(await _connect(address, stack), suites)
        async with cluster.connected():
            yield cluster


async def _connect(address: str, stack: AsyncExitStack) -> Any:
    try:
        client = Client(address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
        return await stack.enter_async_context(client)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. --cluster takes the address "
            "that `dask scheduler` prints, or local:N."
        ) from None
