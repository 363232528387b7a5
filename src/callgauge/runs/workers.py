"""Where episodes are played, if not in this process."""

import re
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

from callgauge.runs.plan import Plan
from callgauge.core.errors import InputError
from callgauge.core.extras import missing_extra
from callgauge.engine.scheduler import Traffic

if TYPE_CHECKING:
    from callgauge.engine.distributed.coordinator import Cluster


_EPISODES_A_WORKER = 16


class Spread:
    """The models' traffic, with enough episodes open to keep the workers busy as well."""

    def __init__(self, models: Traffic, cluster: "Cluster") -> None:
        self._models, self._cluster = models, cluster
        self.close, self.drain = models.close, models.drain

    def width(self) -> int:
        return self._models.width() + _EPISODES_A_WORKER * self._cluster.size


def check_address(address: str) -> None:
    if not re.fullmatch(r"local:[1-9]\d{0,2}|(?!local:)(\w+://)?[^\s/]+:\d+/?", address):
        raise InputError(
            f"--cluster takes local:N, or a Dask scheduler's address such as tcp://HOST:8786, "
            f"not {address!r}."
        )
    if need := missing_extra("cluster", "distributed"):
        raise InputError(f"--cluster cannot be used. {need}")


def open_workers(
    address: str | None, plans: Iterable[Plan]
) -> AbstractAsyncContextManager["Cluster | None"]:
    if address is None:
        return nullcontext()

    from callgauge.engine.distributed.coordinator import open_cluster

    jobs = (job for plan in plans for job in plan.first_trial)
    suites = {(job.suite.name, job.mode): (job.suite, job.mode) for job in jobs}
    return open_cluster(address, list(suites.values()))
