"""Checking what a caller passed, before anything is spent."""

import math
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from callgauge.core.chat import Role
from callgauge.core.errors import InputError
from callgauge.core.run import Effort, ModelSpec, Settings
from callgauge.core.text import unknown
from callgauge.models import providers

SAMPLING = ("temperature", "top_p", "max_tokens", "seed", "reasoning_effort")
_OURS = ("model", "messages", "tools", "stream")


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def cast(agent: ModelSpec, user: str | None, judge: str | None) -> dict[Role, ModelSpec]:
    """A role with the agent's provider is asked at the agent's server, with its own sampling."""
    models: dict[Role, ModelSpec] = {"agent": agent}
    others: dict[Role, str | None] = {"user": user, "judge": judge}
    for role, name in others.items():
        if name and providers.split(name)[0] == providers.split(agent.name)[0]:
            models[role] = replace(agent, name=name, sampling={}, extra_body={})
        elif name:
            models[role] = ModelSpec(name)
    return {role: providers.resolve(spec) for role, spec in models.items()}


def checked(settings: Settings, errors: str | None) -> Settings:
    if not settings.suites:
        raise InputError("Name at least one suite. `callgauge suites` lists them.")
    if errors not in (None, "zero", "skip"):
        raise InputError(f"--errors must be zero or skip, not {errors!r}.")
    _at_least("--limit", settings.limit, 1)
    _at_least("--trials", settings.trials, 1)
    return replace(settings, models={role: _model(spec) for role, spec in settings.models.items()})


def effort(
    usual: Effort, concurrency: int | None, max_retries: int | None, timeout: float | None
) -> Effort:
    _at_least("--concurrency", concurrency, 1)
    _at_least("--max-retries", max_retries, 0)
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"--timeout must be a positive number of seconds, not {timeout}.")
    given = {"concurrency": concurrency, "max_retries": max_retries, "timeout": timeout}
    return replace(usual, **{name: value for name, value in given.items() if value is not None})


def _model(spec: ModelSpec) -> ModelSpec:
    for name, value in spec.sampling.items():
        if name not in SAMPLING:
            raise unknown("sampling setting", name, SAMPLING, "Send others with --extra-body.")
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"--{name.replace('_', '-')} must be a number, not {value}.")
    for name in _OURS:
        if name in spec.extra_body:
            raise InputError(f"--extra-body cannot set `{name}`, which callgauge controls.")
    try:
        # As the run file will give it back, so that a resume sees no change where there is none.
        return msgspec.json.decode(msgspec.json.encode(spec), type=ModelSpec)
    except (TypeError, ValueError) as error:
        raise InputError(f"The settings of {spec.name!r} are not plain JSON: {error}.") from None


def _at_least(flag: str, value: int | None, least: int) -> None:
    if value is not None and (type(value) is not int or value < least):
        raise InputError(f"{flag} must be a whole number of at least {least}, not {value!r}.")
