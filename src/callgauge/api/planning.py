"""From settings to the episodes that a run must play."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from callgauge.benchmarks import find_groups, find_suites
from callgauge.core.chat import Mode
from callgauge.core.errors import InputError
from callgauge.core.run import Header, Settings, SuitePlan
from callgauge.core.suite import Suite, Task
from callgauge.core.text import unknown
from callgauge.core.version import VERSION
from callgauge.engine.loop import Job
from callgauge.engine.sampling import rank, sample
from callgauge.models import providers


class Plan(Struct, frozen=True):
    header: Header
    first_trial: list[Job]

    def jobs(self) -> Iterator[Job]:
        for trial in range(self.header.settings.trials):
            yield from (Job(job.suite, job.task, trial, job.mode) for job in self.first_trial)


def make_plan(settings: Settings) -> Plan:
    suites = find_suites(settings.suites)
    for suite in suites:
        _check_roles(suite, settings)
    modes = {suite.name: choose_mode(suite, settings.mode) for suite in suites}
    tasks = {suite.name: suite.tasks(modes[suite.name]) for suite in suites}
    if settings.tasks:
        tasks = _only(settings.tasks, tasks)
    by_suite = [
        [Job(suite, task, 0, modes[name]) for task in sample(name, tasks[name], settings.limit)]
        for suite in suites
        if tasks[name := suite.name]
    ]
    if settings.models["agent"].name == providers.GOLD:
        _check_gold([jobs[0] for jobs in by_suite])
    header = new_header(settings, by_suite)
    # In random order, what is scored at any moment is a fair sample of the whole.
    jobs = sorted((job for jobs in by_suite for job in jobs), key=lambda job: rank(*job.key[:2]))
    return Plan(header, jobs)


def new_header(settings: Settings, by_suite: list[list[Job]]) -> Header:
    suites = tuple(_describe(jobs, settings.trials) for jobs in by_suite)
    groups = find_groups(settings.suites, {suite.name for suite in suites})
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return Header(created, VERSION, settings, suites, tuple(groups))


def _describe(jobs: list[Job], trials: int) -> SuitePlan:
    suite = jobs[0].suite
    return SuitePlan(
        name=suite.name,
        modes=tuple(sorted({job.mode for job in jobs})),
        size=suite.size,
        tasks=len({job.task.id for job in jobs}),
        episodes=len(jobs) * trials,
        fingerprint=suite.fingerprint(),
        defects=dict(suite.defects),
    )


def choose_mode(suite: Suite[Any], mode: Mode | None) -> Mode:
    if mode and mode not in suite.modes:
        raise InputError(f"{suite.name} has no mode {mode!r}. Use {' or '.join(suite.modes)}.")
    return mode or suite.modes[0]


def _check_roles(suite: Suite[Any], settings: Settings) -> None:
    for role in suite.needs:
        if role not in settings.models:
            raise InputError(
                f"{suite.name} needs a model as its {role}. Name one with --{role}-model."
            )


def _check_gold(jobs: list[Job]) -> None:
    if lacking := [job.suite.name for job in jobs if not job.suite.gold(job.task, job.mode)]:
        raise InputError(f"There is no gold policy for {', '.join(lacking)}. Choose other suites.")


def _only(
    wanted: Sequence[str], tasks: dict[str, Sequence[Task[Any]]]
) -> dict[str, Sequence[Task[Any]]]:
    known = {task.id for some in tasks.values() for task in some}
    for name in wanted:
        if name not in known:
            raise unknown("task", name, known, "Only the suites that you named were searched.")
    chosen = set(wanted)
    return {suite: [task for task in some if task.id in chosen] for suite, some in tasks.items()}
