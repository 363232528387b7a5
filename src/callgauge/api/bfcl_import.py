"""Turning the result folders of BFCL's official tool into runs."""

import asyncio
import functools
import logging
import os
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from callgauge.api.driver import drive
from callgauge.api.planning import new_header
from callgauge.api.results import Run, conclude
from callgauge.benchmarks.bfcl import BENCHMARK, results
from callgauge.benchmarks.bfcl.results import Result
from callgauge.core.chat import Mode, Reply, Request
from callgauge.core.episode import Ending, Episode, Fault
from callgauge.core.errors import InputError, RequestError
from callgauge.core.journal import Journal
from callgauge.core.run import REPLAYED, ErrorPolicy, ModelSpec, Settings
from callgauge.core.suite import Task
from callgauge.core.text import count, unknown
from callgauge.engine import loop
from callgauge.engine.loop import Job
from callgauge.engine.prerequisites import Prerequisites
from callgauge.models.scripted import Scripted
from callgauge.store import RunWriter, run_path

log = logging.getLogger(__name__)

_SUITES = {suite.name: suite for suite in BENCHMARK.suites}
_GROUP_FOLDERS = ("non_live", "live", "multi_turn", "agentic", "format_sensitivity")
_MISFIT = "The stored replies do not fit the turns; their calls may be in the model's own syntax."


class _Folder(Struct, frozen=True):
    """What one model's folder holds."""

    by_suite: list[list[Job]]
    stored: dict[str, Result]


def import_bfcl(
    folder: str | os.PathLike[str],
    *,
    name: str | os.PathLike[str] | None = None,
    mode: Mode | None = None,
    errors: ErrorPolicy | None = None,
) -> list[Run]:
    """Score the replies of each model below a folder, and store them as a run of the model's name.

    The files do not record the mode: it is `fc` if they hold native calls or the name ends `-FC`.
    All files are checked first: a bad one raises `InputError`, and nothing is stored.
    """
    if mode not in (None, "fc", "prompt") or errors not in (None, "zero", "skip"):
        raise InputError("--mode must be fc or prompt, and --errors must be zero or skip.")
    models = _find_models(Path(folder).expanduser())
    if name is not None and len(models) > 1:
        raise InputError(f"{folder} holds {len(models)} models. With --name, give one's folder.")
    paths = {model: run_path(model.name if name is None else name) for model in models}
    if len(set(paths.values())) < len(paths):
        raise InputError(f"Two models in {folder} have one name. Import each with its own --name.")
    for model, path in paths.items():
        _refuse_existing(path)
        _read(model, models[model], mode)  # And again below: there can be a hundred models.
    runs = []
    for model, path in paths.items():
        runs.append(_store(_read(model, models[model], mode), path, model.name, errors))
        _compare_with_official(runs[-1], model)
    return runs


def _find_models(root: Path) -> dict[Path, list[Path]]:
    models: dict[Path, list[Path]] = {}
    for file in sorted(root.resolve().rglob(results.RESULTS)):
        if results.suite_of(file) not in _SUITES:
            log.warning("Leaving out %s, whose category callgauge does not have.", file)
            continue
        group = next((up for up in file.parents[:3] if up.name in _GROUP_FOLDERS), file)
        models.setdefault(group.parent, []).append(file)
    if not models:
        raise InputError(
            f"There are no files named {results.RESULTS} below {root}. "
            "Name the official tool's `result` folder, or one model's folder in it."
        )
    return models


def _refuse_existing(path: Path) -> None:
    if path.exists():
        raise InputError(f"The run {path.stem} exists. Import that model with another --name.")


def _read(model: Path, files: list[Path], mode: Mode | None) -> _Folder:
    stored: dict[str, Result] = {}
    suites = set()
    for file in files:
        suites.add(suite := results.suite_of(file))
        for result in results.read(file):
            if result.task not in _tasks(suite):
                raise InputError(f"{result.where}: {unknown('task', result.task, _tasks(suite))}")
            if result.task in stored:
                earlier = stored[result.task].where
                raise InputError(f"{result.where} repeats the task of {earlier}. Remove one.")
            stored[result.task] = result
    has_calls = any(reply.message.tool_calls for one in stored.values() for reply in one.replies)
    mode = mode or ("fc" if has_calls or model.name.endswith("-FC") else "prompt")
    by_suite = [jobs for name in _SUITES if name in suites and (jobs := _jobs(name, stored, mode))]
    if not by_suite:
        raise InputError(f"The files in {model} hold no result of a scored task.")
    return _Folder(by_suite, stored)


@functools.cache
def _scored_tasks(suite: str) -> Sequence[Task[Any]]:
    return _SUITES[suite].tasks("prompt")


@functools.cache
def _tasks(suite: str) -> set[str]:
    return {one.id for task in _scored_tasks(suite) for one in _chain(task)}


def _chain(task: Task[Any] | None) -> list[Task[Any]]:
    return [task, *_chain(task.after)] if task else []


def _jobs(name: str, stored: dict[str, Result], mode: Mode) -> list[Job]:
    suite = _SUITES[name]
    return [
        # The verdict is in the stored reply, so a question can do without its prerequisites.
        Job(
            suite,
            task if all(one.id in stored for one in _chain(task)) else replace(task, after=None),
            0,
            mode if mode in suite.modes else suite.modes[0],
        )
        for task in _scored_tasks(name)
        if task.id in stored
    ]


def _store(folder: _Folder, path: Path, model: str, errors: ErrorPolicy | None) -> Run:
    suites = tuple(jobs[0].suite.name for jobs in folder.by_suite)
    settings = Settings(suites, {"agent": ModelSpec(REPLAYED, alias=model)})
    with ExitStack() as undo:
        with RunWriter(path) as writer:
            _refuse_existing(path)
            undo.callback(path.unlink, missing_ok=True)  # Half an import could not be resumed.
            writer.set_header(replace(new_header(settings, folder.by_suite), errors=errors))
            drive(_play_all(folder, writer))
            run = conclude(writer)
        undo.pop_all()
    return run


async def _play_all(folder: _Folder, writer: RunWriter) -> None:
    async def play(job: Job) -> Episode:
        agent = _Recorded(folder.stored[job.task.id], job.is_scored)
        journal = Journal(keep=functools.partial(writer.keep, job.key))
        episode = await loop.play(job, {"agent": agent}, journal)
        if job.is_scored and agent.left and episode.ending is Ending.FINISHED:
            writer.forget(job.key)  # Or a rescore would give it the verdict that it must not have.
            return loop.unplayed(job, Fault("agent", _MISFIT))
        return episode

    chains = Prerequisites(play)
    for jobs in folder.by_suite:
        episodes = []
        for job in jobs:
            episodes.append(await chains.play(job))
            await asyncio.sleep(0)  # Stored replies never wait, and Ctrl-C needs a moment.
        writer.add(episodes)
    writer.add(list(chains.played.values()))


class _Recorded:
    """The model as the files have it. What they lack is an error, never an empty answer."""

    def __init__(self, result: Result, is_scored: bool) -> None:
        self.left = deque(result.replies)
        self._script = Scripted(reply.message for reply in result.replies)
        self._error = result.error
        self._is_scored = is_scored

    async def complete(self, request: Request) -> Reply:
        if self._error or (self._is_scored and not self.left):
            raise RequestError(self._error or _MISFIT)
        reply = await self._script.complete(request)
        return replace(reply, usage=self.left.popleft().usage) if self.left else reply


def _compare_with_official(run: Run, model: Path) -> None:
    """Upstream's other handlers decode in their own ways, so say where that changed a verdict."""
    files = (model.parent.parent / "score" / model.name).rglob("BFCL_v4_*_score.json")
    try:
        failed = {results.suite_of(file): results.failed_tasks(file) for file in files}
    except InputError as error:
        log.warning("%s: not compared with the official scores. %s", run.name, error)
        return
    differing = [
        one.task
        for one in (run.episodes() if failed else ())
        if one.verdict and one.suite in failed and one.passed == (one.task in failed[one.suite])
    ]
    if differing:
        message = "%s: the official score files differ on %s, such as %s."
        log.warning(message, run.name, count(len(differing), "task"), differing[0])
