"""Finding out what works before a run is paid for."""

from typing import Unpack

from callgauge.api.doctor import endpoint, machine
from callgauge.core.check import Check
from callgauge.runs import arguments
from callgauge.runs.arguments import ModelOptions
from callgauge.store.config import load_config
from callgauge.system.sync import drive


def doctor(model: str | None = None, **options: Unpack[ModelOptions]) -> list[Check]:
    """Check a model's endpoint with about ten requests, or without a model, this machine."""
    arguments.check_options(options, ModelOptions)
    if model is None:
        return list(machine.examine())
    config = load_config()
    spec = arguments.model_spec(model, options, config)
    limits = arguments.limits(
        options, {"concurrency": 1, "max_retries": 3}, *arguments.usual_limits(model, config)
    )
    return drive(endpoint.examine(spec, limits, config.prices))
