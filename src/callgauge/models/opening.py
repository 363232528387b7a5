"""From a model's settings to its endpoint: the wire format, the address and the key."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from callgauge.core.run import ModelSpec, RunLimits
from callgauge.core.version import VERSION
from callgauge.models import access, providers
from callgauge.models.endpoint import Endpoint
from callgauge.models.google_login import GoogleLogin
from callgauge.models.http import Http
from callgauge.models.wire import Api, clouds
from callgauge.models.wire.anthropic import Anthropic
from callgauge.models.wire.chat import Chat
from callgauge.models.wire.gemini import Gemini
from callgauge.models.wire.responses import Responses

_APIS: dict[providers.ApiName, type[Api]] = {
    "chat": Chat,
    "responses": Responses,
    "anthropic": Anthropic,
    "gemini": Gemini,
    "bedrock-anthropic": clouds.BedrockAnthropic,
    "vertex-anthropic": clouds.VertexAnthropic,
    "vertex-gemini": clouds.VertexGemini,
}


@asynccontextmanager
async def open_endpoint(
    spec: ModelSpec, limits: RunLimits, wire: type[Api] | None = None, key: str | None = None
) -> AsyncIterator[Endpoint]:
    """`wire` and `key` stand in for those of the spec's provider."""
    provider_name, name = providers.split(spec.name)
    provider = providers.find(spec.name) or providers.PROVIDERS["llamacpp"]
    secret = _find_key(spec, provider) if key is None else access.Key(key)
    base, mark, query = (spec.base_url or "").partition("?")
    api = (wire or _APIS[provider.api])(name, base.rstrip("/"), provider_name)
    extra = access.expand_headers(spec.headers)
    headers = {"Content-Type": "application/json", "User-Agent": f"callgauge/{VERSION}"}
    headers |= api.headers(secret.text) | extra
    by_name = {name.lower(): value for name, value in headers.items()}
    http = Http(api.url() + mark + query, by_name, limits.timeout)
    redactor = access.Redactor([secret.text, *extra.values()])
    try:
        yield Endpoint(spec, limits, api, http, secret, redactor)
    finally:
        await http.close()


def _find_key(spec: ModelSpec, provider: providers.Provider) -> access.Key:
    is_needed = provider.needs_key and not access.is_loopback(spec.base_url or "")
    is_googles = provider.api in ("vertex-gemini", "vertex-anthropic")
    key = access.find_key(spec.key_env or "", is_needed and not is_googles)
    if is_googles and not key and (is_needed or os.environ.get("GOOGLE_APPLICATION_CREDENTIALS")):
        return access.Key(renew=GoogleLogin().token)
    return access.Key(key)
