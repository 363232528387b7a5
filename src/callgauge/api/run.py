"""Starting and resuming runs."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from msgspec.structs import asdict, replace

from callgauge.core.errors import InputError
from callgauge.core.run import Against
from callgauge.runs import arguments
from callgauge.runs.arguments import ResumeOptions, RunOptions
from callgauge.runs.naming import Named, path_of
from callgauge.runs.plan import Plan, make_plan, plan_runs
from callgauge.runs.play import play_runs
from callgauge.runs.results import Run
from callgauge.runs.resume import continued
from callgauge.runs.runner import Runner
from callgauge.store import RunReader, RunWriter, find_run
from callgauge.store.config import load_config
from callgauge.store.paths import named_paths
from callgauge.store.writer import claim_new_run


def run(
    suites: arguments.Names,
    model: str | None = None,
    *,
    against: Named | None = None,
    **options: Unpack[RunOptions],
) -> Run:
    """Run a model on some suites, or finish the run of that `name` if it exists.

    The options are the flags of `callgauge run`. Bad ones raise `InputError` before any request is
    sent. A run that fails later is returned all the same, with the status "incomplete". With a
    baseline to run `against`, it stops once it is known to be better or worse.
    """
    return run_many(suites, arguments.names(model), against=against, **options)[0]


def run_many(
    suites: arguments.Names,
    models: Iterable[str],
    *,
    against: Named | None = None,
    **options: Unpack[RunOptions],
) -> list[Run]:
    """Run several models side by side, each as a run of its own."""
    config = load_config()
    plans = [_against(plan, against) for plan in plan_runs(suites, models, options, config)]
    labels = [plan.label for plan in plans]
    with ExitStack() as stack:
        if (name := options.get("name")) is None:
            writers = [claim_new_run(label, stack) for label in labels]
        else:
            writers = [stack.enter_context(RunWriter(path)) for path in named_paths(name, labels)]
        runners = [
            Runner(continued(writer.path, plan), writer, options.get("errors"), config.prices)
            for plan, writer in zip(plans, writers, strict=True)
        ]
        return play_runs(runners, options)


def resume(run: str | os.PathLike[str], **options: Unpack[ResumeOptions]) -> Run:
    """Finish a run, asking only for what was in flight or had ended in an error."""
    arguments.check_options(options, ResumeOptions)
    path, config = find_run(run), load_config()
    stored = RunReader(path).header()
    if not stored.settings.can_resume:
        return _as_it_is(path)
    settings = arguments.reconnected(stored.settings, options, config)
    limits = arguments.limits(options, asdict(stored.limits))
    plan = make_plan(settings, limits, stored, bool(options.get("allow_code")))
    if stored.against:
        baseline = Path(stored.against.baseline)
        # The runs folder may have moved, as it does between the jobs of a CI.
        plan = _against(plan, baseline if baseline.exists() else path.with_name(baseline.name))
    with RunWriter(path) as writer:
        plan = continued(path, plan, has_moved=bool(options.get("base_url")))
        runner = Runner(plan, writer, options.get("errors"), config.prices)
        return play_runs([runner], options)[0]


def _against(plan: Plan, baseline: Named | None) -> Plan:
    if baseline is None:
        return plan
    against = Against(str(path_of(baseline).resolve()))
    return replace(plan, header=replace(plan.header, against=against))


def _as_it_is(path: Path) -> Run:
    if (replayed := Run(path)).status != "complete":
        raise InputError(f"The run {path.stem} has no model to ask. Replay its file again.")
    return replayed
