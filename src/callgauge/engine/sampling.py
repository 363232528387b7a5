"""Which tasks a run plays, and in which order. Neither depends on the model or the machine."""

import hashlib
from collections.abc import Sequence
from typing import Any

from callgauge.core.suite import Task


def sample(suite: str, tasks: Sequence[Task[Any]], limit: int | None) -> Sequence[Task[Any]]:
    """Whole clusters, until there are `limit` tasks. A larger sample holds every smaller one.

    Runs are resumed and compared across releases, so this rule must never change.
    """
    if limit is None or limit >= len(tasks):
        return tasks
    shuffled = sorted(tasks, key=lambda task: rank("sample", suite, task.cluster))
    last = shuffled[limit - 1].cluster
    return shuffled[:limit] + [task for task in shuffled[limit:] if task.cluster == last]


def rank(*names: str) -> bytes:
    """A random but repeatable place in an order."""
    return hashlib.sha256(":".join(names).encode()).digest()
