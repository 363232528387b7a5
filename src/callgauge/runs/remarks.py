"""What a reader of a run's scores should know of how its model was asked."""

from collections.abc import Iterable
from typing import Any

from callgauge.core.run import GRAMMAR, ModelSpec, Settings
from callgauge.core.suite import Suite
from callgauge.models import providers

_HELD = (
    "The model's native calls were held to a JSON grammar, under a prompt of callgauge's own and "
    "not its chat template's. Such scores are not comparable with published ones."
)


def remarks(settings: Settings, suites: Iterable[Suite[Any]]) -> tuple[str, ...]:
    """The settings are those of models that have been opened."""
    agent = settings.models["agent"]
    if agent.call_syntax == GRAMMAR:
        is_held = any((settings.mode or suite.modes[0]) == "fc" for suite in suites)
        return (_HELD,) if is_held else ()
    if agent.template or not _is_self_hosted(agent):
        return ()
    return tuple(dict.fromkeys(suite.untemplated for suite in suites if suite.untemplated))


def _is_self_hosted(spec: ModelSpec) -> bool:
    """`openai/` with another URL is how most people name a server of their own."""
    name = providers.split(spec.name)[0]
    if provider := providers.PROVIDERS.get(name):
        return not provider.needs_key or (name == "openai" and spec.base_url != provider.url)
    return name == providers.LOCAL
