"""How well a model predicts a set of texts."""

import math
from collections.abc import Sequence

from msgspec import Struct

from callgauge.analysis.intervals import Z

LEAST_TEXTS = 30
"""With fewer, the normal approximation behind the interval cannot be trusted."""

Scored = tuple[int, Sequence[float]]
"""A text's length in characters, and the log-probabilities of its tokens."""


class Fit(Struct, frozen=True):
    texts: int
    tokens: int
    characters: int
    perplexity: float
    """exp(NLL / tokens)."""
    char_nll: float
    """NLL / characters, in nats."""


class Change(Struct, frozen=True):
    difference: float
    low: float | None
    """Of the 95% interval. None if there are too few texts."""
    high: float | None


def fit(texts: Sequence[Scored]) -> Fit:
    loss = -math.fsum(math.fsum(logprobs) for _, logprobs in texts)
    tokens = sum(len(logprobs) for _, logprobs in texts)
    characters = sum(length for length, _ in texts)
    return Fit(len(texts), tokens, characters, math.exp(loss / tokens), loss / characters)


def change(before: Sequence[Scored], after: Sequence[Scored]) -> Change:
    """In character NLL, between two independent samples."""
    difference = fit(after).char_nll - fit(before).char_nll
    if min(len(before), len(after)) < LEAST_TEXTS:
        return Change(difference, None, None)
    margin = Z * math.sqrt(_variance(before) + _variance(after))
    return Change(difference, difference - margin, difference + margin)


def _variance(texts: Sequence[Scored]) -> float:
    """Of a ratio of two totals, by the delta method. The unit is the text, not the token."""
    whole = fit(texts)
    squares = sum((sum(logprobs) + whole.char_nll * length) ** 2 for length, logprobs in texts)
    return squares * len(texts) / (len(texts) - 1) / whole.characters**2
