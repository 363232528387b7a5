"""From a model's settings to its endpoint: the wire format, the address and the key."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from callgauge.core.run import Effort, ModelSpec
from callgauge.core.version import VERSION
from callgauge.models import access, providers
from callgauge.models.endpoint import Endpoint
from callgauge.models.http import Http
from callgauge.models.wire import Api
from callgauge.models.wire.anthropic import Anthropic
from callgauge.models.wire.chat import Chat
from callgauge.models.wire.gemini import Gemini
from callgauge.models.wire.responses import Responses

_APIS: dict[providers.ApiName, type[Api]] = {
    "chat": Chat,
    "responses": Responses,
    "anthropic": Anthropic,
    "gemini": Gemini,
}


@asynccontextmanager
async def open_endpoint(
    spec: ModelSpec, effort: Effort, wire: type[Api] | None = None, key: str | None = None
) -> AsyncIterator[Endpoint]:
    """`wire` and `key` stand in for those of the spec's provider."""
    provider_name, name = providers.split(spec.name)
    provider = providers.PROVIDERS.get(provider_name, providers.PROVIDERS["llamacpp"])
    if key is None:
        is_needed = provider.needs_key and not access.is_loopback(spec.base_url or "")
        key = access.find_key(spec.key_env or "", is_needed)
    base, mark, query = (spec.base_url or "").partition("?")
    api = (wire or _APIS[provider.api])(name, base.rstrip("/"))
    extra = access.expand_headers(spec.headers)
    headers = {"Content-Type": "application/json", "User-Agent": f"callgauge/{VERSION}"}
    by_name = {name.lower(): value for name, value in (headers | api.headers(key) | extra).items()}
    http = Http(api.url() + mark + query, by_name, effort.timeout)
    try:
        yield Endpoint(spec, api, http, key, access.Redactor([key, *extra.values()]))
    finally:
        await http.close()
