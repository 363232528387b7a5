"""Starting and resuming runs."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from callgauge.api import arguments
from callgauge.api.continuing import check_unchanged
from callgauge.api.driver import drive
from callgauge.api.planning import Plan, make_plan
from callgauge.api.results import Run
from callgauge.api.runner import Runner
from callgauge.core.chat import Mode
from callgauge.core.errors import InputError
from callgauge.core.run import REPLAYED, Effort, ErrorPolicy, Header, ModelSpec, Settings
from callgauge.core.suite import Options
from callgauge.engine.progress import Progress
from callgauge.models import providers
from callgauge.store import RunReader, RunWriter, find_run, new_run_name, run_path

Watcher = Callable[[Progress], None]

INTERRUPT_GRACE_SECONDS = 3.0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised again once the run is safely stored."""

    def __init__(self, run: Run) -> None:
        super().__init__(f"The run {run.name} is stored, and can be resumed.")
        self.run = run


def run(
    suites: str | Iterable[str],
    model: str,
    *,
    base_url: str | None = None,
    mode: Mode | None = None,
    tasks: str | Iterable[str] = (),
    limit: int | None = None,
    trials: int = 1,
    user_model: str | None = None,
    judge_model: str | None = None,
    prompts: Literal["official", "builtin"] | None = None,
    search: str | None = None,
    sampling: Mapping[str, Any] | None = None,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    concurrency: int | None = None,
    max_retries: int | None = None,
    timeout: float | None = None,
    errors: ErrorPolicy | None = None,
    name: str | os.PathLike[str] | None = None,
    progress: Watcher | None = None,
) -> Run:
    """Run a model on some suites, or finish the run of that `name` if it exists.

    The arguments are the flags of `callgauge run`. Bad ones raise `InputError` before any request
    is sent. A run that fails later is returned all the same, with the status "incomplete".
    `progress` is called a few times a second, in the calling thread.
    """
    agent = ModelSpec(
        model, base_url, None, dict(sampling or {}), dict(extra_body or {}), dict(headers or {})
    )
    models = arguments.cast(agent, user=user_model, judge=judge_model)
    settings = Settings(
        arguments.names(suites),
        models,
        mode,
        arguments.names(tasks),
        limit,
        trials,
        Options(prompts, search),
    )
    effort = arguments.effort(Effort(), concurrency, max_retries, timeout)
    path = run_path(new_run_name(model) if name is None else name)
    plan = make_plan(arguments.checked(settings, errors))
    return _attempt(path, _with(plan, effort=effort), errors, progress)


def resume(
    run: str | os.PathLike[str],
    *,
    base_url: str | None = None,
    headers: Mapping[str, str] | None = None,
    concurrency: int | None = None,
    max_retries: int | None = None,
    timeout: float | None = None,
    errors: ErrorPolicy | None = None,
    progress: Watcher | None = None,
) -> Run:
    """Finish a run, asking only for what was in flight or had ended in an error.

    `base_url` says that the same server now has another address.
    """
    path = find_run(run)
    stored = RunReader(path).header()
    if stored.settings.models["agent"].name == REPLAYED:
        if (replayed := Run(path)).status == "complete":
            return replayed
        raise InputError(f"The run {path.stem} has no model to ask. Replay its file again.")
    settings = arguments.checked(_reconnected(stored.settings, base_url, headers or {}), errors)
    effort = arguments.effort(stored.effort, concurrency, max_retries, timeout)
    plan = _with(make_plan(settings), effort=effort)
    return _attempt(path, plan, errors, progress, has_moved=base_url is not None)


def _reconnected(settings: Settings, base_url: str | None, headers: Mapping[str, str]) -> Settings:
    """The settings with a new address and headers for the agent, and for those on its server."""
    agent = settings.models["agent"]
    models = dict(settings.models)
    for role, spec in models.items():
        if spec.base_url == agent.base_url:
            moved = replace(
                spec, base_url=base_url or spec.base_url, headers={**spec.headers, **headers}
            )
            models[role] = providers.resolve(moved)
    return replace(settings, models=models)


def _with(plan: Plan, **changes: Any) -> Plan:
    return replace(plan, header=replace(plan.header, **changes))


def _attempt(
    path: Path,
    plan: Plan,
    errors: ErrorPolicy | None,
    progress: Watcher | None,
    has_moved: bool = False,
) -> Run:
    with RunWriter(path) as writer:
        if stored := RunReader(path).find_header():
            plan, errors = _continued(path, stored, plan, has_moved), errors or stored.errors
        runner = Runner(plan, writer, errors)
        is_interrupted = _drive(runner, progress)
    # The runner's header, since a full disk may have kept the last one out of the file.
    result = Run(path, runner.header)
    if is_interrupted:
        raise Interrupted(result)
    return result


def _continued(path: Path, stored: Header, plan: Plan, has_moved: bool) -> Plan:
    # A URL that never gave a reply was a mistake, and may simply be corrected.
    has_replies = RunReader(path).has_replies()
    check_unchanged(path.stem, stored, plan.header, url_may_change=has_moved or not has_replies)
    old, new = (header.settings.models["agent"].base_url for header in (stored, plan.header))
    former = (*stored.former_urls, old) if has_replies and old != new else stored.former_urls
    return _with(plan, created=stored.created, version=stored.version, former_urls=former)


def _drive(runner: Runner, progress: Watcher | None) -> bool:
    """Play to the end. True if Ctrl-C cut that short."""

    def tick() -> None:
        if progress and runner.tally:
            progress(runner.tally.progress())

    def wind_down() -> bool:
        is_first_stop = not runner.stop.reason
        runner.stop.request("Interrupted.", INTERRUPT_GRACE_SECONDS)
        return is_first_stop and runner.tally is not None

    try:
        drive(runner.play(), tick, wind_down)
    except KeyboardInterrupt:
        if runner.tally is None:
            raise
        return True
    tick()
    return False
