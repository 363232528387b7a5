"""Opening a model: an endpoint, with pacing and retries around it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from msgspec import Struct
from msgspec.structs import replace

from callgauge.core.chat import Model
from callgauge.core.run import Effort, ModelSpec
from callgauge.core.version import VERSION
from callgauge.models import access, local, providers
from callgauge.models.endpoint import Endpoint
from callgauge.models.http import Http
from callgauge.models.pacing import Paced
from callgauge.models.retrying import Retrying
from callgauge.models.wire import Api
from callgauge.models.wire.chat import Chat


class Connection(Struct, frozen=True):
    model: Model
    pace: Paced


@asynccontextmanager
async def connect(spec: ModelSpec, effort: Effort) -> AsyncIterator[Connection]:
    """The model of a resolved spec. Whatever can be checked without a request is checked here."""
    provider, name = providers.split(spec.name)
    async with AsyncExitStack() as stack:
        model: Model
        if provider == providers.LOCAL:
            url, key = await stack.enter_async_context(local.serve(name))
            served = _endpoint(replace(spec, base_url=url), Chat, key, effort, stack)
            model, effort = local.ToolsByGrammar(served), replace(effort, concurrency=1)
        else:
            key = access.find_key(spec.key_env or "", not access.is_loopback(spec.base_url or ""))
            model = _endpoint(spec, providers.PROVIDERS[provider].api, key, effort, stack)
        # Retries go outside, so that a request that is waiting takes up no place at the server.
        pace = Paced(model, effort.concurrency)
        yield Connection(Retrying(pace, effort.max_retries), pace)


def _endpoint(
    spec: ModelSpec, wire: type[Api], key: str, effort: Effort, stack: AsyncExitStack
) -> Endpoint:
    base, mark, query = (spec.base_url or "").partition("?")
    api = wire(providers.split(spec.name)[1], base)
    extra = access.expand_headers(spec.headers)
    headers = {"Content-Type": "application/json", "User-Agent": f"callgauge/{VERSION}"}
    by_name = {name.lower(): value for name, value in (headers | api.headers(key) | extra).items()}
    http = Http(base.rstrip("/") + api.path + mark + query, by_name, effort.timeout)
    stack.push_async_callback(http.close)
    return Endpoint(spec, api, http, key, access.Redactor([key, *extra.values()]))
