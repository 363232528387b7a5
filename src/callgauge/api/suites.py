"""What there is to run."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from callgauge.benchmarks import all_benchmarks, find_suites
from callgauge.core.suite import Benchmark, Suite
from callgauge.core.text import brief


class OptionInfo(Struct, frozen=True):
    name: str
    about: str
    choices: tuple[str, ...]
    default: str | None


class SuiteInfo(Struct, frozen=True):
    name: str
    tasks: int
    kind: Literal["suite", "group", "benchmark"]
    about: str
    needs: str | None = None
    """For a suite that is not ready on this machine: what it lacks, and the cure."""
    options: tuple[OptionInfo, ...] = ()
    """For a suite: what `--set` can choose."""


def list_suites() -> list[SuiteInfo]:
    """Every name that `run` takes. Nothing is downloaded."""
    return [info for benchmark in all_benchmarks() for info in _describe(benchmark)]


def _describe(benchmark: Benchmark) -> Iterator[SuiteInfo]:
    played = sum(suite.size for suite in find_suites([benchmark.name]))
    yield SuiteInfo(benchmark.name, played, "benchmark", benchmark.about)
    for group in benchmark.groups:
        if group.name != benchmark.name:
            parts = (suite for suite in benchmark.suites if suite.name in group.weights)
            tasks = sum(one.configure(mode=group.mode).size for one in parts)
            yield SuiteInfo(group.name, tasks, "group", group.about)
    for suite in benchmark.suites:
        options = tuple(OptionInfo(o.name, o.about, o.choices, o.default) for o in suite.takes)
        yield SuiteInfo(suite.name, suite.size, "suite", suite.about, _needs(suite), options)


def _needs(suite: Suite[Any]) -> str | None:
    try:
        return suite.lacks()
    except Exception as error:  # One broken plug-in must not hide the others.
        return f"It fails to say what it needs: {brief(error)}."
