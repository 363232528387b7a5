"""Finding out what works before a run is paid for."""

from typing import Unpack

from callgauge.api import arguments
from callgauge.api.arguments import ModelOptions
from callgauge.api.checkup import endpoint, machine
from callgauge.api.checkup.check import Check
from callgauge.store.config import load_config
from callgauge.system.sync import drive


def doctor(model: str | None = None, **options: Unpack[ModelOptions]) -> list[Check]:
    """Check a model's endpoint with about ten requests, or without a model, this machine."""
    arguments.check_options(options, ModelOptions)
    if model is None:
        return list(machine.examine())
    config = load_config()
    spec = arguments.model_spec(model, options, config)
    effort = arguments.effort(
        options, {"concurrency": 1, "max_retries": 3}, *arguments.usual_effort(model, config)
    )
    return drive(endpoint.examine(spec, effort, config.prices))
