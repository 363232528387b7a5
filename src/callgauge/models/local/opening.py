"""Putting the embedded model together, in the way that suits its chat template."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from callgauge.core.chat import Model, Reply, Request
from callgauge.core.jsontext import Json, dig
from callgauge.core.run import GRAMMAR, ModelSpec, RunLimits
from callgauge.models import identity, providers
from callgauge.models.local import grammar, process
from callgauge.models.opening import open_endpoint
from callgauge.models.template import open_templated
from callgauge.models.template.model import MAX_TOKENS
from callgauge.models.template.properties import ask_server

MAX_SLOTS = 4
"""Each has a whole context of its own in memory."""


@asynccontextmanager
async def open_local(spec: ModelSpec, limits: RunLimits) -> AsyncIterator[tuple[Model, ModelSpec]]:
    """The model, and its spec with the hashes and the call syntax filled in."""
    name = providers.split(spec.name)[1]
    file = await process.find_weights(name)
    spec = identity.with_hash(
        spec, "weights", await process.in_background(identity.hash_of_weights, file)
    )
    async with process.serve_file(file, slots(limits)) as (url, key):
        served = replace(spec, base_url=url)
        if spec.template:
            async with open_templated(served, limits, key) as (model, served):
                yield _Bounded(model), replace(served, base_url=None)
            return
        can = dig((await ask_server(served, key)).config, "chat_template_caps", "supports_tools")
        async with open_endpoint(served, limits, key=key) as endpoint:
            if can and spec.call_syntax != GRAMMAR:
                yield _Bounded(endpoint), spec
            else:
                yield grammar.ToolsByGrammar(endpoint), replace(spec, call_syntax=GRAMMAR)


def slots(limits: RunLimits) -> int:
    """One unless more are asked for: what shares a batch changes the rounding, and so replies."""
    return min(limits.concurrency or 1, MAX_SLOTS)


class _Bounded:
    """Small models can repeat themselves for ever, and need help to keep to a form."""

    def __init__(self, model: Model) -> None:
        self._model = model

    async def complete(self, request: Request) -> Reply:
        sampling: Json = {"max_tokens": MAX_TOKENS, **request.sampling}
        if request.form and not request.tools:
            sampling["grammar"] = grammar.held_to(request.form)
        return await self._model.complete(replace(request, sampling=sampling))
