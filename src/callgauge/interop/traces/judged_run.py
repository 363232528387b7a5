"""Starting a run that judges recorded replies. It resumes like any other."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from callgauge.core.errors import InputError
from callgauge.core.run import REPLAYED, ModelSpec, Settings
from callgauge.core.suite import Options
from callgauge.interop.traces.schemas import File
from callgauge.interop.traces.steps import Steps
from callgauge.runs import arguments
from callgauge.runs.arguments import RunOptions
from callgauge.runs.plan import plan_suites
from callgauge.runs.play import play_runs
from callgauge.runs.results import Run
from callgauge.runs.resume import continued
from callgauge.runs.runner import Runner
from callgauge.store import RunWriter, run_path
from callgauge.store.config import load_config
from callgauge.store.writer import claim_new_run


def judge_traces(
    files: Iterable[File], tools: File | None = None, **options: Unpack[RunOptions]
) -> Run:
    """With the `name` of a run that it began, it asks only for the verdicts that this lacks."""
    arguments.check_options(options, RunOptions)
    config, model = load_config(), options.get("judge_model") or ""
    judge = arguments.model_spec(model, {"base_url": options.get("judge_base_url")}, config)
    if not (suite := Steps(files := list(files), tools)).size:
        raise InputError("The traces hold no reply to judge.")
    agent = ModelSpec(REPLAYED, alias=", ".join(suite.models) or "traces")
    settings = Settings(
        (suite.name,),
        {"agent": agent, "judge": judge},
        limit=options.get("limit"),
        options=Options(traces=tuple(map(_stored, files)), tools=_stored(tools) if tools else None),
    )
    limits = arguments.limits(options, *arguments.usual_limits(model, config))
    plan = plan_suites([suite], settings, limits)
    with ExitStack() as stack:
        if (name := options.get("name")) is None:
            writer = claim_new_run(suite.name, stack)
        else:
            writer = stack.enter_context(RunWriter(run_path(name)))
        runner = Runner(continued(writer.path, plan), writer, options.get("errors"), config.prices)
        return play_runs([runner], options)[0]


def _stored(file: File) -> str:
    return str(Path(file).expanduser().absolute())
