"""Putting a templated model together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from callgauge.calls.syntaxes import SYNTAXES
from callgauge.core.errors import InputError
from callgauge.core.jsontext import Json
from callgauge.core.run import OWN, ModelSpec, RunLimits
from callgauge.models import access, identity
from callgauge.models.opening import open_endpoint
from callgauge.models.template import finding
from callgauge.models.template.model import Templated
from callgauge.models.template.properties import ask_server
from callgauge.models.template.rendering import ChatTemplate
from callgauge.models.wire.completions import Completions


@asynccontextmanager
async def open_templated(
    spec: ModelSpec, limits: RunLimits, key: str | None = None
) -> AsyncIterator[tuple[Templated, ModelSpec]]:
    """The model, and its spec with the template's hash and the call syntax filled in."""
    variables, for_server = _divided(spec)
    async with open_endpoint(for_server, limits, Completions, key) as endpoint:
        server = await ask_server(spec, key or access.find_key(spec.key_env or "", False))
        text = await _text(spec, server.config)
        text = replace(text, tokens=finding.special_tokens(server.config) | text.tokens)
        origin = f"of {spec.name}" if spec.template == OWN else str(spec.template)
        template = ChatTemplate(text, origin, variables)
        syntax = SYNTAXES[spec.call_syntax] if spec.call_syntax else template.syntax()
        spec = identity.with_hash(spec, "template", text.hash)
        spec = replace(spec, call_syntax=syntax.name if syntax else None)
        yield Templated(endpoint, template, syntax, server.adds_bos), spec


def _divided(spec: ModelSpec) -> tuple[Json, ModelSpec]:
    """The settings that a server would have passed to the template, and the spec without them."""
    sampling, extra_body = dict(spec.sampling), dict(spec.extra_body)
    variables = extra_body.pop("chat_template_kwargs", {})
    if not isinstance(variables, dict):
        raise InputError("In --extra-body, `chat_template_kwargs` must be a JSON object.")
    if effort := sampling.pop("reasoning_effort", None):
        variables = variables | {"reasoning_effort": effort}
    return variables, replace(spec, sampling=sampling, extra_body=extra_body)


async def _text(spec: ModelSpec, reported: Json) -> finding.Text:
    if spec.template != OWN:
        return await asyncio.to_thread(finding.find, str(spec.template))
    if text := finding.described(reported):
        return text
    raise InputError(
        f"The server of {spec.name} does not report a chat template. llama.cpp does, and vLLM "
        "with --enable-tokenizer-info-endpoint; check the key too. Or give --template the "
        "model's hub repository, its folder or a .jinja file."
    )
