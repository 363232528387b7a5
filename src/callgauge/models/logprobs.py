"""The log-probabilities that a model gives to the tokens of a text that it did not write."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Protocol

import msgspec
from msgspec.structs import replace

from callgauge.core import jsontext
from callgauge.core.errors import InputError, RequestError
from callgauge.core.jsontext import Json, dig
from callgauge.core.run import ModelSpec, RunLimits
from callgauge.core.text import shorten
from callgauge.models import access, local, outcomes, providers
from callgauge.models.http import Http
from callgauge.models.transient import TransientError

FIRST_WAIT = 0.25
LONGEST_WAIT = 60.0

_CURE = "Use a server that has `echo` in /completions, such as vLLM, or a `local/` model."
_IMPOSSIBLE = -700.0
"""Servers write a huge negative number for what they did not work out."""


class Scorer(Protocol):
    width: int
    """How many texts it can take at once."""

    async def logprobs(self, text: str) -> list[float]:
        """In nats, of each token but the first, which has no context."""
        ...


@asynccontextmanager
async def connect(spec: ModelSpec, limits: RunLimits) -> AsyncIterator[Scorer]:
    """The scorer of a resolved spec."""
    provider_name, name = providers.split(spec.name)
    provider = providers.PROVIDERS.get(provider_name)
    async with AsyncExitStack() as stack:
        if provider_name == providers.LOCAL:
            url, key = await stack.enter_async_context(local.serve(name))
            served = replace(spec, base_url=url.removesuffix("/v1"))
            yield _Forcing(
                _Route(served, "/tokenize", key, limits, stack),
                _Route(served, "/completion", key, limits, stack),
            )
        elif provider and provider.api == "chat":
            is_needed = provider.needs_key and not access.is_loopback(spec.base_url or "")
            key = access.find_key(spec.key_env or "", is_needed)
            yield _Echoing(_Route(spec, "/completions", key, limits, stack), name)
        else:
            raise InputError(f"{spec.name} gives no log-probabilities for a prompt. {_CURE}")


class _Route:
    def __init__(
        self, spec: ModelSpec, path: str, key: str, limits: RunLimits, stack: AsyncExitStack
    ) -> None:
        base, mark, query = (spec.base_url or "").partition("?")
        extra = {name.lower(): text for name, text in access.expand_headers(spec.headers).items()}
        headers = {"content-type": "application/json"}
        headers |= {"authorization": f"Bearer {key}"} if key else {}
        self._http = Http(base.rstrip("/") + path + mark + query, headers | extra, limits.timeout)
        self._redactor = access.Redactor([key, *extra.values()])
        self._max_retries = limits.max_retries
        stack.push_async_callback(self._http.close)

    async def post(self, body: Json) -> Any:
        for attempt in range(self._max_retries):
            try:
                return await self._attempt(body)
            except TransientError as error:
                if error.cause == "no_server":
                    raise InputError(str(error)) from error
                await asyncio.sleep(
                    min(error.wait or FIRST_WAIT * 2 ** min(attempt, 8), LONGEST_WAIT)
                )
        return await self._attempt(body)

    async def _attempt(self, body: Json) -> Any:
        response = await self._http.post(msgspec.json.encode(body))
        try:
            value = jsontext.decode(response.body or b"")
        except (ValueError, RecursionError):
            value = ""
        if not (problem := outcomes.find_problem(response.status, response.headers, value)):
            return value
        said = shorten(" ".join(self._redactor.message(problem.message[:2000]).split()))
        message = f"{self._http.url} answers HTTP {problem.status}: {said.rstrip('.')}."
        if outcomes.classify(problem).means in outcomes.RETRIED:
            raise TransientError(message, wait=outcomes.wait_hint(problem))
        raise InputError(f"{message} Check the model's name, the URL and the key. {_CURE}")


class _Echoing:
    """A Completions server, which repeats the prompt with its log-probabilities."""

    width = 8

    def __init__(self, completions: _Route, model: str) -> None:
        self._completions = completions
        self._model = model

    async def logprobs(self, text: str) -> list[float]:
        # Some servers refuse to generate nothing, so one token is asked for and then dropped.
        options = {"echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
        body = await self._completions.post({"model": self._model, "prompt": text} | options)
        found = dig(body, "choices", 0, "logprobs", "token_logprobs")
        found = found if isinstance(found, list) else []
        length = dig(body, "usage", "prompt_tokens")
        length = length if isinstance(length, int) else len(found) - 1
        if not 2 <= length <= len(found) or not all(map(_is_logprob, found[1:length])):
            raise InputError(f"The server gave no log-probabilities for the prompt. {_CURE}")
        return found[1:length]


class _Forcing:
    """llama.cpp scores only what it generates. So it is made to generate each token in turn.

    What it reports is from before the bias, and its cache makes each step cost one token.
    """

    width = 1

    def __init__(self, tokenize: _Route, completion: _Route) -> None:
        self._tokenize = tokenize
        self._completion = completion

    async def logprobs(self, text: str) -> list[float]:
        plain = {"content": text, "add_special": True, "parse_special": False}
        tokens = (await self._tokenize.post(plain))["tokens"]
        return [await self._force(tokens[:n], tokens[n]) for n in range(1, len(tokens))]

    async def _force(self, context: list[int], token: int) -> float:
        options = {"n_predict": 1, "n_probs": 1, "temperature": 0, "logit_bias": [[token, 1000]]}
        body = await self._completion.post({"prompt": context} | options)
        step = dig(body, "completion_probabilities", 0)
        if dig(step, "id") != token or not _is_logprob(dig(step, "logprob")):
            raise RequestError(f"llama.cpp gave no log-probability for the token {token}.")
        return float(step["logprob"])


def _is_logprob(value: Any) -> bool:
    return type(value) in (int, float) and _IMPOSSIBLE < value <= 1e-3
