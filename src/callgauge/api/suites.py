"""What there is to run."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from callgauge.benchmarks import all_benchmarks, find_suites
from callgauge.core.suite import Benchmark, Suite
from callgauge.core.text import brief


class SuiteInfo(Struct, frozen=True):
    name: str
    tasks: int
    kind: Literal["suite", "group", "benchmark"]
    about: str
    needs: str | None = None
    """For a suite that is not ready on this machine: what it lacks, and the cure."""


def list_suites() -> list[SuiteInfo]:
    """Every name that `run` takes. Nothing is downloaded."""
    return [info for benchmark in all_benchmarks() for info in _describe(benchmark)]


def _describe(benchmark: Benchmark) -> Iterator[SuiteInfo]:
    played = sum(suite.size for suite in find_suites([benchmark.name]))
    yield SuiteInfo(benchmark.name, played, "benchmark", benchmark.about)
    for group in benchmark.groups:
        if group.name != benchmark.name:
            parts = (suite for suite in benchmark.suites if suite.name in group.weights)
            tasks = sum((one.in_mode(group.mode) if group.mode else one).size for one in parts)
            yield SuiteInfo(group.name, tasks, "group", group.about)
    for suite in benchmark.suites:
        yield SuiteInfo(suite.name, suite.size, "suite", suite.about, _needs(suite))


def _needs(suite: Suite[Any]) -> str | None:
    try:
        return suite.lacks()
    except Exception as error:  # One broken plug-in must not hide the others.
        return f"It fails to say what it needs: {brief(error)}."
