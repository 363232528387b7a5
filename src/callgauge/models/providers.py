"""From `PROVIDER/NAME` to an API, a URL and a key. There is no table of model names."""

import os

from msgspec import Struct
from msgspec.structs import replace

from callgauge.core.errors import InputError
from callgauge.core.run import ModelSpec
from callgauge.core.text import brief, unknown
from callgauge.models.access import check_url
from callgauge.models.wire import Api
from callgauge.models.wire.chat import Chat


class Provider(Struct, frozen=True):
    api: type[Api]
    url: str
    key_env: str
    url_env: str = ""


PROVIDERS = {
    "openai": Provider(Chat, "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
}
LOCAL = "local"
GOLD, SILENT = BASELINES = ("baseline/gold", "baseline/silent")


def split(name: str) -> tuple[str, str]:
    provider, _, model = name.partition("/")
    return provider, model


def resolve(spec: ModelSpec) -> ModelSpec:
    """The spec with its provider's defaults filled in, so that a resume asks the same server."""
    provider_name, model = split(spec.name)
    if not model:
        raise InputError(
            f"Name a model as PROVIDER/NAME, such as openai/gpt-4.1, not as {brief(spec.name)}."
        )
    if provider := PROVIDERS.get(provider_name):
        url = spec.base_url or os.environ.get(provider.url_env) or provider.url
        return replace(spec, base_url=check_url(url), key_env=spec.key_env or provider.key_env)
    if provider_name not in (LOCAL, "baseline"):
        hint = f"For any Chat Completions server, use openai/{spec.name} with --base-url."
        raise unknown("provider", provider_name, [*PROVIDERS, LOCAL, "baseline"], hint)
    if provider_name != LOCAL and spec.name not in BASELINES:
        raise unknown("baseline", spec.name, BASELINES)
    if spec.base_url:
        raise InputError(f"{spec.name} needs no server, so --base-url does not apply to it.")
    return spec
