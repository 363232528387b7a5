"""What replies cost. An unknown price is unknown, never zero."""

import re
import warnings
from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace

from callgauge.core.chat import Model, Reply, Request, Usage
from callgauge.core.run import ModelSpec, Price
from callgauge.models import providers
from callgauge.models.access import is_loopback

Tariff = Callable[[Usage], float]
"""The dollars for one reply whose input and output are known."""
_LISTED_AS = {
    r"^https://api(-inference)?\.together\.ai\b": "https://api.together.xyz",
    r"^https://bedrock-mantle\.([\w-]+)\.api\.aws\b": r"https://bedrock-runtime.\1.amazonaws.com",
}
"""The hosts that the price table knows by other names."""


def find_tariff(spec: ModelSpec, prices: Mapping[str, Price]) -> Tariff | None:
    """The user's own price, or else the list price of that model at that server."""
    if price := prices.get(spec.alias or spec.name) or prices.get(spec.name):
        return partial(_at_price, price)
    if not spec.base_url or is_loopback(spec.base_url):
        return None
    url = spec.base_url
    for pattern, listed in _LISTED_AS.items():
        url = re.sub(pattern, listed, url)
    tariff = partial(_at_list_price, providers.split(spec.name)[1].removeprefix("models/"), url)
    try:
        return tariff if tariff(Usage(input=1000, output=1000)) or ":free" in spec.name else None
    except LookupError:
        return None


def _cache_use(usage: Usage) -> tuple[int, int]:
    """Tokens read and written. Some servers report more of them than there was input."""
    cached = min(usage.cached or 0, usage.input or 0)
    return cached, min(usage.cache_written or 0, (usage.input or 0) - cached)


def _at_price(price: Price, usage: Usage) -> float:
    cached, written = _cache_use(usage)
    millionths = (
        ((usage.input or 0) - cached - written) * price.input
        + cached * (price.input if price.cached is None else price.cached)
        + written * (price.input if price.cache_written is None else price.cache_written)
        + (usage.output or 0) * price.output
    )
    return millionths / 1e6


def _at_list_price(model: str, url: str, usage: Usage) -> float:
    if usage.cost is not None:  # The server said what it charged.
        return usage.cost
    import genai_prices  # Slow to load. It is offline unless asked to update.

    cached, written = _cache_use(usage)
    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        cache_read_tokens=cached,
        cache_write_tokens=written,
        output_tokens=usage.output,
    )
    with warnings.catch_warnings(action="ignore"):
        return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)


class Budget:
    """Calls `stop` when what is spent and what is probably in flight together reach a limit."""

    def __init__(
        self, limit: float, spent: float, replies: int, stop: Callable[[str], None]
    ) -> None:
        self._limit, self._spent, self._replies, self._stop = limit, spent, replies, stop
        self._in_flight = 0

    def began(self) -> None:
        self._in_flight += 1
        self.check()

    def ended(self, usage: Usage | None) -> None:
        self._in_flight -= 1
        if usage and usage.cost is not None:
            self._spent, self._replies = self._spent + usage.cost, self._replies + 1
            self.check()
        elif usage:
            self._stop("The server reports no token counts, so --max-cost cannot be kept.")

    def check(self) -> None:
        usual = self._spent / self._replies if self._replies else 0.0
        if self._spent + self._in_flight * usual >= self._limit:
            self._stop(
                f"The cost has reached --max-cost ${self._limit:g}. Resume with a higher one."
            )


class Priced:
    """Writes each reply's cost into its usage."""

    def __init__(self, model: Model, tariff: Tariff | None, budget: Budget | None) -> None:
        self._model, self._tariff, self._budget = model, tariff, budget

    async def complete(self, request: Request) -> Reply:
        if not self._budget:
            return self._with_cost(await self._model.complete(request))
        self._budget.began()
        usage = None
        try:
            reply = self._with_cost(await self._model.complete(request))
            usage = None if reply.failure and reply.usage.uncounted else reply.usage
            return reply
        finally:
            self._budget.ended(usage)

    def _with_cost(self, reply: Reply) -> Reply:
        if self._tariff and not reply.usage.uncounted:
            return replace(reply, usage=replace(reply.usage, cost=self._tariff(reply.usage)))
        return replace(reply, usage=replace(reply.usage, unpriced=int(reply.usage.cost is None)))
