"""What a server tells of its model's tokenizer. llama.cpp and vLLM each have a route for that."""

import aiohttp
from msgspec import Struct

from callgauge.core import jsontext
from callgauge.core.errors import InputError
from callgauge.core.jsontext import Json
from callgauge.core.run import ModelSpec
from callgauge.models import access

_SECONDS = 30


class Properties(Struct, frozen=True):
    config: Json
    """With the keys of a tokenizer's config, such as `chat_template`. Empty if it tells nothing."""
    adds_bos: bool = False
    """Whether it is known to put a first token before every prompt, and cannot be told not to."""


async def ask_server(spec: ModelSpec, key: str) -> Properties:
    base, mark, query = (spec.base_url or "").partition("?")
    root = base.rstrip("/").removesuffix("/v1")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with aiohttp.ClientSession(
        headers=headers | access.expand_headers(spec.headers),
        timeout=aiohttp.ClientTimeout(total=_SECONDS),
        trust_env=not access.is_loopback(base),
    ) as session:

        async def ask(route: str, body: Json | None = None) -> Json:
            method, url = "POST" if body else "GET", f"{root}/{route}{mark}{query}"
            # A redirect would carry the key to a URL that the user did not give.
            async with session.request(method, url, json=body, allow_redirects=False) as response:
                if response.status == 503:
                    raise InputError(
                        f"{base} is not ready. Try again once it has loaded the model."
                    )
                return _object(await response.read()) if response.status == 200 else {}

        try:
            if "chat_template" in (config := await ask("props")):
                nothing = await ask("tokenize", {"content": "", "add_special": True})
                return Properties(config, bool(nothing.get("tokens")))
            return Properties(await ask("tokenizer_info"))
        except (aiohttp.ClientError, OSError) as error:
            raise InputError(
                f"Cannot reach {base} ({type(error).__name__}). "
                "Check the base URL, and that the server is running."
            ) from error


def _object(body: bytes) -> Json:
    try:
        value = jsontext.decode(body)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
