"""The texts of the contamination check. The paper does not say which it scored."""

import json
from collections.abc import Iterator

from callgauge.benchmarks.bfcl.single_turn import tasks
from callgauge.benchmarks.bfcl.single_turn.suites import SINGLE_TURN
from callgauge.core.suite import Group, Task

MAX_CHARACTERS = 1_000
"""Long texts are easier to predict, and live tasks are longer. Cutting narrows that gap."""

DESCRIPTION = (
    "each task's messages and then its functions as JSON, without a chat template, "
    f"up to {MAX_CHARACTERS:,} characters; only texts in ASCII"
)


def of(group: Group) -> Iterator[Task[str]]:
    """Only the live set has other scripts, in which a character holds more information."""
    for suite in SINGLE_TURN:
        for task in tasks.load(suite.category) if suite.name in group.weights else ():
            problem = tasks.decode(task.data)
            parts = [message.content for message in problem.messages]
            parts.append(json.dumps(problem.functions, ensure_ascii=False))
            if (text := "\n".join(parts)[:MAX_CHARACTERS]).isascii():
                yield Task(task.id, text, task.hash, task.cluster)
